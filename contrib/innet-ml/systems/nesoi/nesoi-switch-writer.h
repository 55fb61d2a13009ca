// SPDX-License-Identifier: GPL-2.0-only
#ifndef NESOI_SWITCH_WRITER_H
#define NESOI_SWITCH_WRITER_H

#include "nesoi-back-end.h"

#include "ns3/pisa-builder.h"

namespace ns3::innet::nesoi
{

/// The synapses that packets of one source pass through, on one switch.
struct SynapseRow
{
    uint16_t source = 0;           ///< In the packets' header
    std::vector<Synapse> synapses; ///< One for each result
    uint32_t most = 0;             ///< The largest activation that such a packet can carry
};

/// Terms to compute, weight * value + offset, with the synapses of the packet's source.
struct Products
{
    std::string name;                   ///< For the tables
    pisa::Expr value;                   ///< The activation: 16 bits
    std::vector<pisa::Expr> results;    ///< Signed fields of 32 bits
    bool accumulate = false;            ///< Whether terms are added to the results, or replace them
    std::vector<SynapseRow> rows;       ///< One for each source
    std::optional<pisa::Expr> rowStart; ///< If set, gets the row's number times the slots
};

/// One switch's program being written: what both forms have in common.
struct SwitchWriter
{
    /// Declares the headers that every packet starts with, and their parser states.
    SwitchWriter(const TrainedModel& trained, const Deployment& whole, const Site& here);

    /// Declares the program's own headers and parser states. @return the first state, or "accept"
    std::string AddFrameParser();

    /// @return the field that holds feature @p index, in a header of the program's own
    pisa::Expr GetFeature(size_t index) const;

    /// @return @p body, run only if the parsers accepted the frame and found the group's features
    pisa::Block IfParsed(const NeuronGroup& group,
                         pisa::Block body,
                         const pisa::Block& otherwise) const;

    /// @return statements that take off the headers that @p group does not send on
    pisa::Block Strip(const NeuronGroup& group) const;

    /// @return statements that compute @p products: by multiplying, or by a table for each 4 bits
    pisa::Block Multiply(const Products& products);

    /// @return a new field called NAME_level for the steps below: unsigned in the input layer
    pisa::Expr AddLevel(const std::string& name, size_t layer);

    /// @return the statement that makes @p level of a neuron's sum, or of its feature
    static pisa::Statement Shift(const Transfer& transfer,
                                 const pisa::Expr& sum,
                                 const pisa::Expr& level);

    /// @return statements that clamp @p level and write its activation to the 16-bit @p result
    pisa::Block Activate(const std::string& name,
                         const Transfer& transfer,
                         const pisa::Expr& level,
                         const pisa::Expr& result);

    /// @return the program, with a way back into the switch if a group needs one
    pisa::SwitchDesign Finish();

    const TrainedModel& model;    ///< The network
    const Deployment& deployment; ///< All switches
    const Site& site;             ///< This switch
    pisa::ProgramBuilder builder; ///< Its program so far
    pisa::Entries entries;        ///< Its entries so far
    pisa::HeaderRef header;       ///< sample, source and value
    pisa::StateRef headerState;   ///< Extracts that header; the form says what follows
    std::map<std::string, pisa::HeaderRef> frameHeaders; ///< The program's own, by path
    std::optional<pisa::Expr> denied; ///< Set if the program's parsers refuse the frame
};

/// Writes a switch whose neurons keep their sums in registers.
void WriteRegisterForm(SwitchWriter& writer);

/// Writes a switch whose neurons add to sums in the packet.
void WritePacketForm(SwitchWriter& writer);

/// @return @p total joined with @p term
pisa::Expr Combine(Aggregation kind, const pisa::Expr& total, const pisa::Expr& term);

/// Appends @p more to @p block.
void Append(pisa::Block& block, pisa::Block more);

} // namespace ns3::innet::nesoi

#endif // NESOI_SWITCH_WRITER_H
