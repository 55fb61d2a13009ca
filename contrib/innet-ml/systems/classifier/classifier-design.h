// SPDX-License-Identifier: GPL-2.0-only
#ifndef INNET_CLASSIFIER_DESIGN_H
#define INNET_CLASSIFIER_DESIGN_H

#include "classifier-program.h"

#include "ns3/net-topology.h"
#include "ns3/pisa-fit.h"
#include "ns3/pisa-json.h"

namespace ns3::innet::classifier
{

/// The least share of its samples on which a dense model's mapping must give the model's class.
constexpr double LEAST_AGREEMENT = 0.99;

/// A program for a specification, and how it fits.
struct Attempt
{
    std::optional<Mapping> mapping; ///< Of the model, if there is one
    ProbedProgram built;            ///< The program
    pisa::Fit fit;                  ///< Its place on the target
    std::string problem;            ///< Why it is of no use; empty if it is
};

/**
 * Tries the forms and widths of a mapping in turn.
 * @return the first that fits with a stage to spare, or else one that fits, or else the nearest
 * miss
 */
Attempt FindProgram(const Specification& specification, const pisa::Target& target);

/// @return what would make @p attempt, which is of no use, one that is
std::string Advise(const Specification& specification, const Attempt& attempt);

/// One switch between two hosts. The first sends, and the second is the switch's default route.
struct Design : Attempt
{
    Topology topology;       ///< A star
    pisa::SwitchDesign site; ///< The program with all its entries

    /// @return whether the switch may give @p sample the class @p verdict, by the plain references
    bool Allows(const Specification& specification,
                const std::vector<double>& sample,
                size_t verdict) const;
};

/// @return the design for @p attempt. If that is of no use, throws a FitError with advice.
Design MakeDesign(const Specification& specification, Attempt attempt, const LinkSpec& link = {});

/// @return the metrics of what @p design takes: switches, stages, entries and memory
Document MeasureDesign(const Design& design);

/// @return the section "classifier" of design.json: how a host sends features and reads verdicts
Document DescribeClassifier(const Task& task, const Design& design);

} // namespace ns3::innet::classifier

#endif // INNET_CLASSIFIER_DESIGN_H
