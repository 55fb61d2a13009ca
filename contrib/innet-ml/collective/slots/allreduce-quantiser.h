// SPDX-License-Identifier: GPL-2.0-only

#ifndef ALLREDUCE_QUANTISER_H
#define ALLREDUCE_QUANTISER_H

#include <cstdint>

/**
 * @file
 * SwitchML's way to add floats with integers. The workers first agree, through the switch, on an
 * exponent E with 2^E above every magnitude in a chunk. Each then scales its values so that the sum
 * of n of them cannot overflow 32 bits. The scale is a double, which unlike the original's float
 * stays finite for a chunk of zeros.
 */

namespace ns3::innet
{

/// @return The exponent that a worker proposes for a chunk of finite float32 values.
int8_t FindExponent(const uint32_t* floats, uint32_t count);

/// Turns float32 values into integers, in place, for the agreed @p exponent.
void Quantise(uint32_t* words, uint32_t count, int8_t exponent, uint32_t workers);

/// Turns integer sums into float32 values, in place.
void Dequantise(uint32_t* words, uint32_t count, int8_t exponent, uint32_t workers);

/// @return The error bound of a sum that went this way, as a share of its chunk's largest value.
double GetQuantisedError(uint32_t workers);

} // namespace ns3::innet

#endif // ALLREDUCE_QUANTISER_H
