// SPDX-License-Identifier: GPL-2.0-only

#ifndef CHAKRA_GROUPS_H
#define CHAKRA_GROUPS_H

#include "ns3/innet-document.h"
#include "ns3/workload-graph.h"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace ns3::innet
{

/// The groups that a trace's collectives name.
class ChakraGroups
{
  public:
    /// A group, and how its ranks are known.
    struct Entry
    {
        WorkloadGroup group;   ///< Its ranks are in rising order.
        bool listed;           ///< If not, they are those that have used it so far.
        bool everyone = false; ///< Whether they are listed as "all ranks".
    };

    /// @param file A JSON map of names to ranks, or "". It is read when a name is first needed.
    ChakraGroups(uint32_t ranks, std::string file);

    /// Takes PyTorch's list of process groups, in place of the last rank's.
    void SetProcessGroups(const std::string& text);

    /// @return The index of the group that @p rank calls @p name. Ranks must ask in rising order.
    uint32_t Find(const std::string& name, uint32_t rank);

    /// As Find, for a group that no list has, such as "node 3".
    uint32_t FindUnlisted(const std::string& title, uint32_t rank);

    /// Gives every group the ranks up to @p ranks.
    void Widen(uint32_t ranks);

    /// @return The groups, by index.
    const std::vector<Entry>& Get() const;

    /// @return How many groups have a name that no list has.
    uint32_t CountGuessed() const;

    /// @return Whether a name was looked up in the group file.
    bool UsesFile() const;

  private:
    std::optional<Entry> FindListed(const std::string& name);
    Entry ReadRanks(const Document& list, GroupKind kind) const;

    uint32_t m_ranks;                                       ///< Of the trace.
    std::string m_path;                                     ///< Of the group file.
    std::optional<Document> m_file;                         ///< What it holds.
    std::map<std::string, Document> m_processGroups;        ///< By name.
    std::vector<Entry> m_entries;                           ///< By index.
    std::map<std::string, std::vector<uint32_t>> m_indices; ///< By title.
    uint32_t m_guessed = 0;                                 ///< For CountGuessed.
};

} // namespace ns3::innet

#endif // CHAKRA_GROUPS_H
