// SPDX-License-Identifier: GPL-2.0-only
#ifndef INNET_INFERENCE_PLAN_H
#define INNET_INFERENCE_PLAN_H

#include "ns3/classifier-design.h"
#include "ns3/nesoi-trained-model.h"

/// @file
/// Chooses between the two systems that run a trained model: one classifying switch, and NESOI.

namespace ns3::innet
{

/// The flags that `inference` and `innet compile` have in common.
struct InferenceOptions
{
    /// Where the model of --model goes.
    enum class Mapping
    {
        AUTO,   ///< On one switch if it fits, and else by NESOI if that can take it
        SWITCH, ///< On one switch
        NESOI   ///< Across switches
    };

    nesoi::Options network;          ///< NESOI's, with the samples, the seed and the target of both
    classifier::Options oneSwitch;   ///< The classifier's
    Mapping mapping = Mapping::AUTO; ///< For --model

    /// Declares them.
    void AddFlags(Flags& flags);

    /// @return whether a model, a capture or features are given, and so no NESOI source is wanted
    bool NeedsPlan() const;

    /// After parsing: settles the target, and refuses flags that belong to the other way in.
    void Settle(const Flags& flags, bool hasSource);
};

/// A model, a capture or both, as one of the two systems takes them.
struct InferencePlan
{
    classifier::Task task;                      ///< What was read
    std::optional<classifier::Design> design;   ///< On one switch,
    std::optional<nesoi::TrainedModel> network; ///< or else for NESOI to deploy
};

/// Reads the files of @p options, which are settled, and maps the model. Throws FitError with
/// advice.
InferencePlan PlanInference(const InferenceOptions& options,
                            const Flags& flags,
                            const LinkSpec& link = {});

} // namespace ns3::innet

#endif // INNET_INFERENCE_PLAN_H
