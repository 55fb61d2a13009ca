// SPDX-License-Identifier: GPL-2.0-only
#ifndef INNET_CLASSIFIER_SUMS_H
#define INNET_CLASSIFIER_SUMS_H

#include "classifier-mapping.h"

/// @file
/// What the mappings of trees and of dense layers have in common.

namespace ns3::innet::classifier
{

/// @return a mapping for @p classes that has a signal for each of @p features, and no tables yet
Mapping StartMapping(const std::vector<Encoding>& features, size_t classes);

/// @return the bits of a key of @p width bits that all of an aligned block of @p size values share
uint32_t MaskOfBlock(uint64_t size, unsigned width);

/// @return what the decision of @p mapping wants summed for these @p scores, one for each class
std::vector<double> Contrast(const Mapping& mapping, const std::vector<double>& scores);

/// How a layer's sums become whole numbers.
struct SumFormat
{
    unsigned width = 32; ///< In bits
    bool isLast = false; ///< Whether the decision reads them
    double multiple = 1; ///< The scale is a multiple of this, where that costs little precision
};

/**
 * Appends @p layer to @p mapping, with a new signal for each sum, at the finest scale at which none
 * can overflow.
 * @param layer its rows have a real value for each sum
 * @param bias is added to the sums
 * @return what a real 1 has become
 */
double AddSums(Mapping& mapping,
               Layer layer,
               const std::vector<double>& bias,
               const SumFormat& format);

} // namespace ns3::innet::classifier

#endif // INNET_CLASSIFIER_SUMS_H
