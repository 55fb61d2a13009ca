// SPDX-License-Identifier: GPL-2.0-only
#ifndef INNET_CLASSIFIER_PROGRAM_H
#define INNET_CLASSIFIER_PROGRAM_H

#include "classifier-task.h"

#include "ns3/pisa-program.h"

/// @file
/// The switch program: a router, and beside it features, a model's tables and what follows a
/// verdict.

namespace ns3::innet::classifier
{

constexpr uint16_t SAMPLE_PORT = 48865; ///< The UDP port of samples that bring their own features
constexpr const char* VERDICT_DIGEST = "verdict";   ///< A five-tuple and its class
constexpr const char* FEATURES_DIGEST = "features"; ///< With no model: addresses and features

/// Some bits of a metadata field, for Engine::PeekField().
struct Probe
{
    pisa::Id field = pisa::NONE; ///< NONE if the program has no need of it
    unsigned low = 0;            ///< The lowest
    unsigned width = 0;          ///< How many
};

/// A program, and where a packet's pass leaves its results.
struct ProbedProgram
{
    pisa::Program program;       ///< Valid
    Probe verdict;               ///< The class
    Probe packets;               ///< Of the flow so far, up to 255; 0 if another flow has its slot
    std::vector<Probe> features; ///< One for each that the specification names
};

/**
 * @param mapping null if there is no model
 * @param chains the most fields over which the terms of one sum are spread: more take fewer stages
 */
ProbedProgram BuildProgram(const Specification& specification,
                           const Mapping* mapping,
                           size_t chains);

/// Adds the entries of all tables of that @p program but the router's.
void AddEntries(const Specification& specification,
                const Mapping* mapping,
                const pisa::Program& program,
                pisa::Entries& entries);

/// @return the payload of the datagram for @p sample: a byte for its class, and the features in use
std::vector<uint8_t> PackSample(const Specification& specification,
                                const Mapping& mapping,
                                const std::vector<double>& sample);

} // namespace ns3::innet::classifier

#endif // INNET_CLASSIFIER_PROGRAM_H
