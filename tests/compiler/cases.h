/* SPDX-License-Identifier: MIT */
/* Functions in the common ground of C and OpenCL C, which the host and the model both run. */
#pragma once

/* clang-format off */
#define CASES(X) \
	X(collatz) X(nested_exits) X(gotos) X(switches) X(wide) X(narrow) X(division) X(arrays) \
	X(structs) X(table) X(floats) X(calls) X(overflows) X(idioms)
/* clang-format on */

static unsigned collatz(unsigned a, unsigned b)
{
	unsigned steps = 0;

	for (a = a % 1000 + 1; a != 1 && steps < b % 128; steps++)
		a = a & 1 ? 3 * a + 1 : a / 2;
	return a << 8 | steps;
}

/* clang makes an intrinsic of each test. */
static unsigned overflows(unsigned a, unsigned b)
{
	unsigned x = a >> b % 32, y = b >> a % 32;
	unsigned long wide_x = (unsigned long)x << a % 33, wide_y = (unsigned long)y << b % 31;

	return (x && x * y / x != y) + 2 * (wide_x && wide_x * wide_y / wide_x != wide_y);
}

/* And of each of these: funnel shifts, a byte swap, saturation and a carry. */
static unsigned idioms(unsigned a, unsigned b)
{
	unsigned n = b % 32, sum = a + b;
	unsigned left = n ? a << n | b >> (32 - n) : a, right = a >> n | a << (-n % 32);
	unsigned swapped = a << 24 | (a & 0xff00) << 8 | (a >> 8 & 0xff00) | a >> 24;

	return left + 3 * right + 5 * swapped + 7 * (a > b ? a - b : 0) + 11 * (sum < a);
}

static unsigned nested_exits(unsigned a, unsigned b)
{
	for (unsigned i = 0; i < a % 7; i++) {
		for (unsigned j = 0; j < b % 9; j++) {
			if ((a >> j & 7) == 5)
				break;
			if ((b >> i & 15) == j)
				return i * 100 + j;
			if (b >> j & 1)
				continue;
			a = a * 33 + j;
		}
		b ^= a >> 3;
	}
	return a ^ b;
}

static unsigned gotos(unsigned a, unsigned b)
{
	unsigned turns = 0;

outer:
	if (++turns > 9)
		goto spent;
	for (unsigned i = 0; i < b % 5; i++) {
		a = a * 1664525 + 1013904223;
		if (a >> 29 == 1)
			goto outer;
		if (a >> 28 == 5)
			goto found;
	}
	if (a & 64)
		goto outer;
	b /= a | 1;
found:
	b = b * b + turns;
spent:
	return a + b;
}

static unsigned switches(unsigned a, unsigned b)
{
	for (unsigned i = 0; i < b % 6; i++) {
		switch ((a >> i & 0x87) + (b & 8)) {
		case 0:
		case 9:
			a += b;
			/* fall through */
		case 1:
			a = a * a + 1;
			break;
		case 5:
			continue;
		case 12:
			return b - i;
		default:
			b += a >> 7;
		}
		a ^= b >> 1;
	}
	return a;
}

static unsigned wide(unsigned a, unsigned b)
{
	unsigned long x = (unsigned long)a << 32 | b, y = x * 0x9e3779b97f4a7c15 + (long)(int)b;

	y ^= y >> (a & 63);
	y += x << (b & 63);
	y -= (long)y >> (b >> 8 & 63);
	return ((long)y < (long)x ? y : y >> 32) + (x > y);
}

static unsigned narrow(unsigned a, unsigned b)
{
	signed char x = a, y = b >> 3;
	unsigned short u = a >> 9;
	short v = b;

	for (unsigned char i = 250; i != (unsigned char)(a % 9); i++) {
		x = x * 3 + (y >> 1);
		u = (unsigned short)(u + v) >> 1;
	}
	return (x < y ? x : u) + v / (u | 1) + (unsigned char)y % 7;
}

static unsigned division(unsigned a, unsigned b)
{
	unsigned divisor = (b >> (a & 31)) | 1;

	return a / divisor + a % divisor * 3 + a / 7 + b % 641 + (int)a / -9 + (int)b % 16 +
	       (int)(a | 1) / (int)divisor;
}

static unsigned arrays(unsigned a, unsigned b)
{
	unsigned short counts[12] = { 0 };
	unsigned words[6] = { 3, 1, 4, 1, 5, 9 };

	for (unsigned i = 0; i < 8 + b % 3; i++) {
		counts[(a >> i) % 12] += i;
		words[(b >> i) % 6] *= a;
	}
	return counts[b % 12] + words[a % 6];
}

struct record {
	unsigned char tag;
	unsigned short small;
	unsigned long big;
	float parts[3];
};

__attribute__((noinline)) static struct record update(struct record r, unsigned by)
{
	r.tag += by;
	r.small ^= by >> 4;
	r.big *= by;
	r.parts[by % 3] += r.tag;
	return r;
}

static unsigned structs(unsigned a, unsigned b)
{
	struct record r = { a, b, a + b, { 1, 2, 3 } };

	r = update(update(r, a), b);
	return r.tag + r.small + (r.big >> 20) + (unsigned)(r.parts[0] + 2 * r.parts[2]);
}

static TABLE_SPACE unsigned char primes[] = { 2, 3, 5, 7, 11, 13, 17, 19, 23, 29 };

static unsigned table(unsigned a, unsigned b)
{
	return primes[a % 10] * 100 + primes[b % 10];
}

static unsigned floats(unsigned a, unsigned b)
{
	float x = (int)a * 0x1p-20f, y = b % 1000 + 1;

	return (int)(x / y * 4096) + (x < -y) + (unsigned)(x > 0 ? x : y) + !(x >= y);
}

__attribute__((noinline)) static unsigned find_run(unsigned word, unsigned *where)
{
	for (*where = 0; *where < 30; ++*where) {
		if ((word >> *where & 7) == 7)
			return 1;
	}
	return 0;
}

static unsigned calls(unsigned a, unsigned b)
{
	unsigned first, second = 99;

	if (find_run(a, &first) && find_run(b & a, &second))
		return first * second;
	return first + second;
}
