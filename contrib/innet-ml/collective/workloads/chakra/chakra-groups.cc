// SPDX-License-Identifier: GPL-2.0-only

#include "chakra-groups.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <numeric>

namespace ns3::innet
{

namespace
{

/// @param description Such as Megatron-LM's "EXPERT_DATA_PARALLEL_GROUP" or PyTorch's "mesh_tp".
GroupKind
GuessKind(const std::string& description)
{
    const std::vector<std::string> words = Split(ToLower(description), '_');
    for (const auto& [word, kind] : {std::pair("data", GroupKind::DATA),
                                     {"dp", GroupKind::DATA},
                                     {"fsdp", GroupKind::DATA},
                                     {"tensor", GroupKind::TENSOR},
                                     {"tp", GroupKind::TENSOR},
                                     {"expert", GroupKind::EXPERT},
                                     {"ep", GroupKind::EXPERT},
                                     {"pipeline", GroupKind::PIPELINE},
                                     {"pp", GroupKind::PIPELINE}})
    {
        if (std::find(words.begin(), words.end(), word) != words.end())
        {
            return kind;
        }
    }
    return GroupKind::OTHER;
}

GroupKind
ReadKind(const Document& name)
{
    const GroupKind kind = GuessKind(name.AsText());
    if (kind == GroupKind::OTHER && ToLower(name.AsText()) != GetName(kind))
    {
        name.Fail("expected tensor, data, expert, pipeline or other");
    }
    return kind;
}

} // namespace

ChakraGroups::ChakraGroups(uint32_t ranks, std::string file)
    : m_ranks(ranks),
      m_path(std::move(file))
{
}

void
ChakraGroups::SetProcessGroups(const std::string& text)
{
    m_processGroups.clear();
    // Python has printed a list that holds the JSON as its one string.
    const std::size_t first = text.find("[{");
    const std::size_t last = text.rfind("}]");
    if (first < last && last != std::string::npos)
    {
        const Document list = ParseJson(text.substr(first, last + 2 - first), "process_group:init");
        for (const Document& item : list.GetItems())
        {
            if (item.Has("pg_name"))
            {
                m_processGroups.emplace(item.At("pg_name").ToText(), item);
            }
        }
    }
}

uint32_t
ChakraGroups::Find(const std::string& name, uint32_t rank)
{
    // PyTorch may give one name to several groups that share no rank.
    const std::string title = name.empty() ? "all ranks" : "group " + Quote(name);
    std::vector<uint32_t>& indices = m_indices[title];
    const auto has = [rank](const std::vector<uint32_t>& ranks) {
        return std::binary_search(ranks.begin(), ranks.end(), rank);
    };
    for (const uint32_t index : indices)
    {
        if (!m_entries[index].listed)
        {
            return FindUnlisted(title, rank);
        }
        if (has(m_entries[index].group.ranks))
        {
            return index;
        }
    }
    std::optional<Entry> entry = FindListed(name);
    if (!entry && indices.empty())
    {
        ++m_guessed;
        return FindUnlisted(title, rank);
    }
    if (!entry || !has(entry->group.ranks))
    {
        throw InputError(Concat("rank ", rank, " is not in ", title));
    }
    entry->group.name = title;
    indices.push_back(static_cast<uint32_t>(m_entries.size()));
    m_entries.push_back(std::move(*entry));
    return indices.back();
}

uint32_t
ChakraGroups::FindUnlisted(const std::string& title, uint32_t rank)
{
    std::vector<uint32_t>& indices = m_indices[title];
    if (indices.empty())
    {
        indices.push_back(static_cast<uint32_t>(m_entries.size()));
        m_entries.push_back({{title, GroupKind::OTHER, {rank}}, false});
    }
    std::vector<uint32_t>& ranks = m_entries[indices[0]].group.ranks;
    if (ranks.back() != rank)
    {
        ranks.push_back(rank);
    }
    return indices[0];
}

std::optional<ChakraGroups::Entry>
ChakraGroups::FindListed(const std::string& name)
{
    if (!name.empty() && !m_path.empty() && !m_file)
    {
        m_file = ReadJsonFile(m_path);
    }
    if (const Document* entry = m_file ? m_file->Find(name) : nullptr)
    {
        if (!entry->IsMap())
        {
            return ReadRanks(*entry, GuessKind(name));
        }
        entry->AllowOnly({"kind", "ranks"});
        return ReadRanks(entry->At("ranks"), ReadKind(entry->At("kind")));
    }
    const auto found = m_processGroups.find(name.empty() ? "0" : name);
    if (found != m_processGroups.end())
    {
        const Document& item = found->second;
        if (m_ranks > 1 && item.Get("group_size", 0).AsUnsigned() > m_ranks)
        {
            item.At("group_size").Fail(Concat("the trace has files for only ", m_ranks, " ranks"));
        }
        return ReadRanks(item.At("ranks"), GuessKind(item.Get("pg_desc", "").ToText()));
    }
    if (name.empty() || name == "0")
    {
        return ReadRanks(Document::List(), GroupKind::OTHER);
    }
    if (m_file)
    {
        throw InputError(m_path + " has no group " + Quote(name));
    }
    return std::nullopt;
}

/// An empty list stands for all ranks.
ChakraGroups::Entry
ChakraGroups::ReadRanks(const Document& list, GroupKind kind) const
{
    std::vector<uint32_t> ranks(list.GetItems().empty() ? m_ranks : 0);
    std::iota(ranks.begin(), ranks.end(), 0);
    for (const Document& item : list.GetItems())
    {
        if (item.AsUnsigned() >= m_ranks)
        {
            item.Fail(Concat("the trace has no file for rank ", item.AsUnsigned()));
        }
        ranks.push_back(static_cast<uint32_t>(item.AsUnsigned()));
    }
    std::sort(ranks.begin(), ranks.end());
    if (const auto twice = std::adjacent_find(ranks.begin(), ranks.end()); twice != ranks.end())
    {
        list.Fail(Concat("rank ", *twice, " is there twice"));
    }
    return {{"", kind, std::move(ranks)}, true, list.GetItems().empty()};
}

void
ChakraGroups::Widen(uint32_t ranks)
{
    m_ranks = ranks;
    for (Entry& entry : m_entries)
    {
        entry.group.ranks = ReadRanks(Document::List(), entry.group.kind).group.ranks;
    }
}

const std::vector<ChakraGroups::Entry>&
ChakraGroups::Get() const
{
    return m_entries;
}

uint32_t
ChakraGroups::CountGuessed() const
{
    return m_guessed;
}

bool
ChakraGroups::UsesFile() const
{
    return m_file.has_value();
}

} // namespace ns3::innet
