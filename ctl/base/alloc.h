// SPDX-License-Identifier: GPL-2.0-only
// Allocation that ends the program when memory runs out, and growable arrays on top of it.
#pragma once

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define container_of(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));
void *allocate_aligned(size_t alignment, size_t size) __attribute__((returns_nonnull));
void *reallocate(void *old, size_t count, size_t size) __attribute__((returns_nonnull));
char *copy_string(const char *text) __attribute__((returns_nonnull));
char *format_string(const char *format, ...) __attribute__((returns_nonnull, format(printf, 1, 2)));

// A growable array; all zeros is an empty one.
#define VEC(type)             \
	struct {              \
		type *at;     \
		size_t count; \
		size_t room;  \
	}

#define vec_reserve(vec, wanted)                                                            \
	do {                                                                                \
		size_t wanted_ = (wanted);                                                  \
		if (wanted_ > (vec)->room) {                                                \
			(vec)->room = wanted_ + wanted_ / 2 + 4;                            \
			(vec)->at = reallocate((vec)->at, (vec)->room, sizeof(*(vec)->at)); \
		}                                                                           \
	} while (0)

#define vec_push(vec, ...)                               \
	do {                                             \
		vec_reserve(vec, (vec)->count + 1);      \
		(vec)->at[(vec)->count] = (__VA_ARGS__); \
		(vec)->count++;                          \
	} while (0)

#define vec_free(vec) (free((vec)->at), (vec)->at = NULL, (vec)->count = (vec)->room = 0)

// The element at `index`, after adding zeroed ones as needed.
#define vec_grow_to(vec, index)                                                   \
	({                                                                        \
		size_t index_ = (index);                                          \
		if (index_ >= (vec)->count) {                                     \
			vec_reserve(vec, index_ + 1);                             \
			memset((vec)->at + (vec)->count, 0,                       \
			       (index_ + 1 - (vec)->count) * sizeof(*(vec)->at)); \
			(vec)->count = index_ + 1;                                \
		}                                                                 \
		if (!(vec)->at)                                                   \
			__builtin_unreachable();                                  \
		&(vec)->at[index_];                                               \
	})

#define THREE_WAY(a, b) (((a) > (b)) - ((a) < (b)))
#define vec_sort(vec, order) \
	((vec)->count > 1 ? qsort((vec)->at, (vec)->count, sizeof(*(vec)->at), order) : (void)0)

// NOLINTBEGIN(bugprone-macro-parentheses): `item` is a declarator
// The index of the first `item` that meets the condition, which all later ones must meet too.
#define vec_search(vec, item, condition)                        \
	({                                                      \
		size_t low_ = 0, high_ = (vec)->count;          \
		while (low_ < high_) {                          \
			size_t middle_ = (low_ + high_) / 2;    \
			__auto_type item = &(vec)->at[middle_]; \
			if (condition)                          \
				high_ = middle_;                \
			else                                    \
				low_ = middle_ + 1;             \
		}                                               \
		low_;                                           \
	})

#define vec_for_each(item, vec) \
	for (__auto_type item = (vec)->at; item && item < (vec)->at + (vec)->count; item++)
// NOLINTEND(bugprone-macro-parentheses)
