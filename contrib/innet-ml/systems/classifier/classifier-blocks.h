// SPDX-License-Identifier: GPL-2.0-only
#ifndef INNET_CLASSIFIER_BLOCKS_H
#define INNET_CLASSIFIER_BLOCKS_H

#include "classifier-program.h"

#include "ns3/pisa-builder.h"

/// @file
/// The two large pieces of the switch program.

namespace ns3::innet::classifier
{

/// A piece of ingress. Tofino 1 cannot interleave two branches, so the router goes between its
/// halves.
struct Halves
{
    pisa::Block first; ///< What needs only the parser's results
    pisa::Block rest;  ///< What needs the first half's
};

/// What the registers need to know of a packet.
struct FlowInputs
{
    std::vector<pisa::Expr> tuple; ///< Source, destination, their ports, and protocol
    pisa::Expr length;             ///< Of IPv4
    pisa::Expr flags;              ///< Of TCP, if any are counted
};

/// The registers of flows.
struct FlowBlock : Halves
{
    pisa::Expr slot;                       ///< The packet's index into them
    std::map<unsigned, pisa::Expr> values; ///< By FlowValue; all zero if another flow has the slot
};

/// Declares the registers for the flow's features among @p features, and always for its packets.
FlowBlock AddFlowRegisters(pisa::ProgramBuilder& builder,
                           const FlowSettings& settings,
                           const Features& features,
                           const FlowInputs& inputs);

/// Adds the entries that those need.
void AddFlowEntries(const FlowSettings& settings, const Features& features, pisa::Entries& entries);

/// The tables of a model.
struct ModelBlock : Halves
{
    std::vector<pisa::Key> keys; ///< Their bits, from the lowest, are what Mapping::Decide() takes
    std::vector<pisa::Id> codes; ///< The fields that the trees' tables match on
};

/// Declares the tables and sums of @p mapping, which reads @p features.
ModelBlock AddModelTables(pisa::ProgramBuilder& builder,
                          const Mapping& mapping,
                          const std::vector<pisa::Expr>& features,
                          size_t chains);

/// Adds the entries of those among @p tables.
void AddModelEntries(const Mapping& mapping,
                     const std::vector<pisa::Table>& tables,
                     pisa::Entries& entries);

} // namespace ns3::innet::classifier

#endif // INNET_CLASSIFIER_BLOCKS_H
