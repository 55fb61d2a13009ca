// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_TNA_PASSES_H
#define INNET_PISA_TNA_PASSES_H

/**
 * @file
 * The steps of MapOntoTna, in the order in which they run, and what they share.
 */

#include "pisa-rewrite.h"
#include "pisa-to-tna.h"
#include "pisa-touches.h"

#include <map>
#include <set>

namespace ns3::innet::pisa
{

/// The clones of one control, or the resubmissions. Each list of kept fields is a type, from 1.
struct TnaCopies
{
    std::vector<std::set<Id>> kept; ///< by type
    Expr kind;                      ///< the metadata that goes first, and tells the types apart
    Expr session;                   ///< of a clone
    SourceLocation source;          ///< of one of them
};

/// A program on its way to TNA.
struct TnaMapping
{
    /// @param mapped Is changed in place.
    explicit TnaMapping(Program& mapped);

    /// Notes that the chip cannot do @p feature.
    void Lack(const std::string& feature, const SourceLocation& source = {});
    /// @return a field of the intrinsic metadata: "ig_tm_md.qid"
    Expr Intrinsic(const std::string& name) const;
    /// @return whether @p field is the chip's, or v1model's
    bool IsIntrinsic(Id field) const;
    /// @return whether @p field is the program's own metadata, in the bridge or not
    bool IsMetadata(Id field) const;
    /// @return a new header with no fields, whose name begins with @p stem
    Id AddHeader(const std::string& stem, bool isMetadata = false);
    /// @return a new last field of @p header
    Expr AddField(Id header, const std::string& stem, Type type);
    /// Appends the padding to @p header after which @p bits more end on a byte.
    void Pad(Id header, uint32_t bits);
    /// @return a new metadata field
    Expr AddMetadata(const std::string& stem, Type type);
    /// Replaces each statement of ingress or egress, and of its actions. @p expand adds no action.
    void Expand(bool egress, const Expansion& expand);
    /// Calls @p change on each root in a control, its tables, actions and register actions.
    void ForEachRootOn(bool egress, const std::function<void(Expr&)>& change);
    /// Runs @p epilogue when ingress ends; that fails, for want of @p purpose, if an action exits.
    void EndIngress(const Block& epilogue, const std::string& purpose);

    Program& program; ///< being mapped
    TnaNotes notes;   ///< so far

    Block everyPass;  ///< what the ingress parser does first
    Block firstPass;  ///< and then, unless the packet was resubmitted
    Block secondPass; ///< and if it was

    TnaCopies ingressClones; ///< become mirrors
    TnaCopies egressClones;  ///< likewise
    TnaCopies resubmits;     ///< in ingress

    std::map<Id, Expr> inIngress; ///< what stands for each standard field that ingress uses
    std::map<Id, Expr> inEgress;  ///< likewise

    std::vector<Id> bridged; ///< the metadata that goes from ingress to egress

    std::vector<ParserState> packetParser; ///< the program's own, with nothing of ours
    std::vector<ParserState> egressParser; ///< with transitions counted from its own start

  private:
    Id m_metadata = NONE; ///< the header of AddMetadata
};

/// @return @p stem, with a number if one of @p objects has that name
template <typename T>
std::string
UnusedName(const std::vector<T>& objects, const std::string& stem)
{
    std::string name = stem;
    for (size_t number = 1; FindByName(objects, name) != NONE; ++number)
    {
        name = stem + "_" + std::to_string(number);
    }
    return name;
}

/// @return a statement that has only an object and arguments
Statement MakeOperation(StatementKind kind, Id object, std::vector<Expr> args = {});

/// @return a state that does @p body and goes to @p next
ParserState MakeStep(const std::string& name, Block body, Id next);

/// @return a transition that is taken if the one key, of @p width bits, is @p value
Transition MakeWay(uint64_t value, uint32_t width, Id next);

/// Appends @p more, whose transitions count from its own start, to @p states. @return That start.
Id AppendStates(std::vector<ParserState>& states, std::vector<ParserState> more);

/// @return what parser, ingress, egress and checksum updates do
Touches TouchesOfWhole(const Program& program);

/// @return whether one of @p touches writes @p field
bool IsWritten(const Touches& touches, Id field);

/// Turns `verify`, and a select that matches nothing, into transitions that set parser_error.
void SpellOutParserErrors(TnaMapping& mapping);

/// Replaces clones and resubmissions by what tells the deparsers of them.
void TakeCopies(TnaMapping& mapping);

/// Replaces drops, and v1model's standard metadata. @param dropCanBeUndone See ChipDestinations.
void MapStandardMetadata(TnaMapping& mapping, bool dropCanBeUndone);

/// Gives hashes, digests, counters, meters and the parser's checksums the chip's form.
void MapExterns(TnaMapping& mapping);

/// Carries to egress what it needs, of clones too, and makes its parser and both deparsers.
void BuildBridge(TnaMapping& mapping);

/**
 * Makes the deparser of @p egress or ingress mirror with type @p index + 1.
 * @param read The fields that egress reads; no others are kept.
 * @param after Follow the kept fields.
 * @return What the egress parser does to get the kept fields back.
 */
Block AddMirror(TnaMapping& mapping,
                bool egress,
                size_t index,
                const std::vector<Id>& read,
                const std::vector<Expr>& after);

/// @return the byte with which a clone of type @p index + 1 begins; other packets have 0
uint8_t MirrorKind(bool egress, size_t index);

/// @return the program's parser as egress runs it, on a clone of the packet as it arrived
std::vector<ParserState> CopyParserForClones(TnaMapping& mapping);

/// Makes counters and meters leave out the FCS and, in egress, the @p ahead bytes of our own
/// headers.
void AdjustByteCounts(TnaMapping& mapping, uint32_t ahead);

/// Puts before the ingress parser the states that read the chip's metadata, or what was
/// resubmitted.
void StartIngressParser(TnaMapping& mapping);

/// Turns a branch over more registers than a stage has, and the branches beside it, into tables.
void TabulateBranches(Program& program);

/// Puts each statement whose result is used later into an action of its own.
void ShieldResults(Program& program);

} // namespace ns3::innet::pisa

#endif // INNET_PISA_TNA_PASSES_H
