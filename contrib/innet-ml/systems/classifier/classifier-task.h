// SPDX-License-Identifier: GPL-2.0-only
#ifndef INNET_CLASSIFIER_TASK_H
#define INNET_CLASSIFIER_TASK_H

#include "classifier-options.h"

#include "ns3/classifier-features.h"
#include "ns3/classifier-labels.h"
#include "ns3/classifier-mapping.h"
#include "ns3/net-capture-reader.h"

namespace ns3::innet::classifier
{

/// What becomes of a class's packets, besides being forwarded.
struct Treatment
{
    std::optional<uint8_t> mark; ///< Their DSCP
    bool drop = false;           ///< Whether they are dropped
    bool report = false;         ///< Whether a verdict goes to the controller
};

/// What the switch is to do.
struct Specification
{
    std::optional<ml::Model> model;    ///< With none, it reports the features
    Features features;                 ///< That it computes; with none, samples bring their own
    std::vector<Encoding> encodings;   ///< One for each input of the model
    FlowSettings flows;                ///< Its registers
    std::vector<Treatment> treatments; ///< By class
    Rows calibration;                  ///< Of a dense model: says where sums must be fine
    std::optional<uint32_t> scoreBits; ///< If the user has chosen
    size_t mostDigestBytes = SIZE_MAX; ///< With no model: features beyond are left out of reports
};

/// A specification, with what it is to be tried on.
struct Task : Specification
{
    std::vector<std::string> featureNames;  ///< One for each input
    std::vector<std::string> classNames;    ///< One for each class
    ml::Samples samples;                    ///< Are sent if there is no capture
    std::unique_ptr<CaptureStream> capture; ///< May be null
    std::optional<Labels> labels;           ///< Of the capture
    std::string labelsPath;                 ///< For messages
    std::vector<std::string> notices;       ///< What the user should hear

    /// @return the class that label @p index of `labels` names. Throws InputError if it names none.
    size_t FindClass(size_t index) const;

    std::vector<std::optional<size_t>> classOfLabel; ///< For FindClass()
};

/// Reads the files that @p options name, and works out what they leave open.
Task LoadTask(const Options& options);

/// @return what --mark, --drop and --report ask for each of the classes of @p task
std::vector<Treatment> ReadTreatments(const Options& options, const Task& task);

} // namespace ns3::innet::classifier

#endif // INNET_CLASSIFIER_TASK_H
