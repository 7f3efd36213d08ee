// SPDX-License-Identifier: GPL-2.0-only
// The two lines of orders.c in C++: objects on the heap, reached through a shuffled vector.
#include <utility>
#include <vector>

#include "../workloads/workload.h"

struct Point {
	double x, y;
};

struct Body {
	long id;
	Point position;
};

class alignas(64) Particle : public Body
{
      public:
	char history[96];
};

NAMED static double centre(const std::vector<Particle *> &particles)
{
	double x = 0, y = 0;

	for (const Particle *particle : particles) {
		x += particle->position.x;
		y += particle->position.y;
	}
	return x * y;
}

int main(int argc, char **argv)
{
	std::vector<Particle> storage(1 << 16);
	std::vector<Particle *> particles;
	uint64_t random = 1;
	double total = 0;

	for (Particle &particle : storage) {
		random = next_random(random);
		particles.push_back(&particle);
		std::swap(particles.back(), particles[(random >> 33) % particles.size()]);
	}
	for (uint64_t rounds = iterations(argc, argv); rounds; rounds--)
		total += centre(particles);
	return total != 0;
}
