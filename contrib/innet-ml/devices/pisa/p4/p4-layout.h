// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_P4_LAYOUT_H
#define INNET_P4_LAYOUT_H

/**
 * @file
 * A program made ready to print: rewritten for its architecture, and with a P4 name for everything.
 */

#include "p4-printer.h"

#include "ns3/pisa-to-tna.h"

#include <set>

namespace ns3::innet
{

/// The most members in one group of a selector on Tofino: what one word of its memory holds.
constexpr uint32_t TNA_GROUP_SIZE = 120;

/// Hands out P4 identifiers that differ from each other and from the reserved words.
class P4Scope
{
  public:
    /// What the names are for.
    enum Kind : uint8_t
    {
        MEMBERS, ///< after a dot, where only keywords are taken
        GLOBALS  ///< on their own, where the architectures' names are taken too
    };

    /// @param outer A scope whose names this one must not hide, or null.
    explicit P4Scope(Kind kind, const P4Scope* outer = nullptr);

    /// @return @p name, or an identifier near it; of "a.b", only "b" is used
    std::string Claim(const std::string& name);

  private:
    bool IsTaken(const std::string& name) const;

    Kind m_kind;                   ///< what is reserved
    const P4Scope* m_outer;        ///< or null
    std::set<std::string> m_names; ///< handed out
};

/// The identifiers of a program's objects, each list by id.
struct P4Names
{
    using List = std::vector<std::string>; ///< names by id

    P4Scope globals{P4Scope::GLOBALS}; ///< all names that stand on their own
    std::string program;               ///< the program's own
    List fields;                       ///< in their header, or in the metadata
    List headers;                      ///< the whole path: "hdr.mpls[2]"; "meta" for metadata
    List headerMembers;                ///< in headers_t or in their union; empty in a stack
    List headerTypes;                  ///< equal for headers that share a declaration
    List unions;                       ///< in headers_t; empty in a stack
    List unionTypes;                   ///< equal within a stack
    List stacks;                       ///< in headers_t
    List errors;                       ///< parser errors
    List valueSets;                    ///< parser value sets
    List states;                       ///< parser states
    List actions;                      ///< actions
    std::vector<List> parameters;      ///< of each action
    List tables;                       ///< tables
    std::vector<List> keys;            ///< of each table, as the control plane knows them
    List profiles;                     ///< action profiles
    List selectors;                    ///< Tofino's selector beside each profile
    List registers;                    ///< registers
    List registerActions;              ///< register actions
    List counters;                     ///< counters
    List meters;                       ///< meters
    List externs;                      ///< functions of the device, and digests
    List digestTypes;                  ///< the struct of each of those
};

/// What one control reaches.
struct P4Control
{
    bool isEgress = false;              ///< which one it is
    std::set<pisa::Id> tables;          ///< applied
    std::set<pisa::Id> actions;         ///< called, or of those tables
    std::set<pisa::Id> registers;       ///< accessed
    std::set<pisa::Id> registerActions; ///< executed
    std::set<pisa::Id> counters;        ///< indexed or direct
    std::set<pisa::Id> meters;          ///< indexed or direct
    std::set<pisa::Id> profiles;        ///< of its tables
    std::set<pisa::Id> externs;         ///< called

    /// @return its name in P4
    const char* GetName() const
    {
        return isEgress ? "SwitchEgress" : "SwitchIngress";
    }

    /// @return "ingress" or "egress"
    const char* GetSide() const
    {
        return isEgress ? "egress" : "ingress";
    }
};

/// Everything that the printers of the program and of its entries must agree on.
struct P4Layout
{
    P4Architecture architecture = P4Architecture::V1MODEL; ///< printed for
    uint32_t pipes = 1;                        ///< v1model: copies of each cell, side by side
    pisa::Program program;                     ///< without lanes, and rewritten
    std::vector<pisa::Register> laneRegisters; ///< the registers as entries know them
    std::vector<pisa::Id> firstLanes;          ///< where each of those begins in the program
    std::vector<size_t> valueSetSizes;         ///< the members that each can hold
    std::vector<std::string> notices;          ///< for the user

    pisa::TnaNotes tna; ///< of a v1model program that is now one for a Tofino
    /// The keys that can be of an absent header, each as "header.field" and with whether in egress.
    std::set<std::pair<bool, std::string>> zeroKeys;
    bool isSource = false; ///< it was read as TNA, and keeps its own text and names

    P4Names names;     ///< of the program's objects
    P4Control ingress; ///< what ingress reaches
    P4Control egress;  ///< what egress reaches
};

/**
 * A hash leaves out the fields of an invalid header. p4c copies its inputs first, so BMv2 would
 * hash what an earlier packet left there. This makes each such assignment branch on validity.
 */
void GuardHashes(P4Layout& layout);

/// Rewrites the layout's program so that v1model can express it.
void PrepareForV1Model(P4Layout& layout, const P4Chip& chip);

/// Refuses the layout's v1model program if one packet can ask for more than a Tofino does in a
/// pass, and finds its `zeroKeys`.
void CheckPasses(P4Layout& layout);

/// @return whether ingress can end with no port, group or drop; the engine then sends to port 0
bool CanLackDestination(const pisa::Program& program, const pisa::Entries& entries);

/// Names the objects of the layout's program, once that is final.
void AssignNames(P4Layout& layout);

/// Likewise, for a program that keeps its own text.
void KeepNames(P4Layout& layout);

/// @return whether the control plane knows @p key by its field's own name
bool IsPlainKey(const pisa::Key& key);

/// Throws the InputError for something that the layout's architecture lacks.
[[noreturn]] void RefuseFeature(const P4Layout& layout,
                                const std::string& feature,
                                const pisa::SourceLocation& source = {});

/// @return the layout's program in v1model
P4Sections PrintV1Model(const P4Layout& layout);

/// @return the layout's program in TNA
P4Sections PrintTna(const P4Layout& layout);

} // namespace ns3::innet

#endif // INNET_P4_LAYOUT_H
