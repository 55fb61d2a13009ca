// SPDX-License-Identifier: GPL-2.0-only
#ifndef INNET_CLASSIFIER_SAMPLES_H
#define INNET_CLASSIFIER_SAMPLES_H

#include "classifier-task.h"

/// @file
/// The samples that say how wide a feature is, and where a model's tables must be fine.

namespace ns3::innet::classifier
{

constexpr size_t MAX_CALIBRATION = 20'000; ///< The most samples that shape a dense model's tables

/// @return fields for the inputs of @p model that hold all @p sets: exactly, if whole or for trees
std::vector<Encoding> ChooseEncodings(const ml::Model& model, const std::vector<const Rows*>& sets);

/// @return the @p features of verdicts from all over @p capture, which is then rewound
Rows SampleCapture(CaptureStream& capture, const Features& features, const FlowSettings& flows);

/**
 * @param features those that the switch computes, if it does
 * @return random samples: around the scaler of @p model, or else whole numbers of every length
 */
ml::Samples DrawSamples(const ml::Model& model, const Features& features, uint64_t seed);

/// Refuses a capture that has cut off a field which the @p features or the @p flows depend on.
void RequireSavedHeaders(const std::string& path, Features features, const FlowSettings& flows);

} // namespace ns3::innet::classifier

#endif // INNET_CLASSIFIER_SAMPLES_H
