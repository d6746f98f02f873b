/* Numbers that look random, and are the same on every run. */
#pragma once

#include <stdint.h>

/* The mixing step of SplitMix64. */
static inline uint64_t chance_of(uint64_t seed)
{
	uint64_t bits = (seed + 1) * 0x9e3779b97f4a7c15;

	bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
	bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
	return bits ^ bits >> 31;
}
