// SPDX-License-Identifier: GPL-2.0-only
// Three virtual calls an iteration. fixed_site always reaches Child1::f, random_site reaches
// Child1::f or Child2::f by a coin toss, and skewed_site reaches Child3::f one time in ten and
// Child1::f otherwise.
#include "workload.h"

struct Parent {
	virtual int f() const = 0;
};

struct Child1 : Parent {
	int f() const override;
};

struct Child2 : Parent {
	int f() const override;
};

struct Child3 : Parent {
	int f() const override;
};

NAMED int Child1::f() const
{
	return 1;
}

NAMED int Child2::f() const
{
	return 2;
}

NAMED int Child3::f() const
{
	return 3;
}

// Adding to the result keeps each call from becoming a jump.
NAMED int fixed_site(const Parent *p)
{
	return p->f() + 1;
}

NAMED int random_site(const Parent *p)
{
	return p->f() + 2;
}

NAMED int skewed_site(const Parent *p)
{
	return p->f() + 3;
}

int main(int argc, char **argv)
{
	static const Child1 one;
	static const Child2 two;
	static const Child3 three;
	// Choosing by index, not by a branch, leaves the predictor no hint of the target.
	static const Parent *const even[] = { &one, &two };
	static const Parent *const skewed[] = { &three, &one, &one, &one, &one,
						&one,	&one, &one, &one, &one };
	uint64_t state = 1;

	for (uint64_t left = iterations(argc, argv); left; left--) {
		fixed_site(&one);
		state = next_random(state);
		random_site(even[state >> 63]);
		state = next_random(state);
		skewed_site(skewed[(state >> 32) * 10 >> 32]);
	}
	return 0;
}
