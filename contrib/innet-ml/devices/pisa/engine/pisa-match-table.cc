// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-match-table.h"

#include "pisa-machine.h"

#include "ns3/innet-footprint.h"

#include <algorithm>
#include <array>

namespace ns3::innet::pisa
{
namespace
{

void
Place(const MatchTable::Part& part, const Value& value, uint64_t* words)
{
    for (uint32_t i = 0; i < WordsOf(part.width); ++i)
    {
        words[part.word + i] |= value.Word(i) << part.shift;
    }
}

/// @return whether one key is smaller in @p a than in @p b, both packed
bool
IsBelow(const MatchTable::Part& part, const uint64_t* a, const uint64_t* b)
{
    const uint64_t mask = LowMask(part.width) << part.shift;
    for (uint32_t i = part.word + WordsOf(part.width); i-- > part.word;)
    {
        if ((a[i] & mask) != (b[i] & mask))
        {
            return (a[i] & mask) < (b[i] & mask);
        }
    }
    return false;
}

} // namespace

MatchTable::MatchTable(const Table& table, uint32_t dataWords)
    : m_prioritised(NeedsPriority(table))
{
    uint32_t used = 64; // bits taken in the last word
    for (const Key& key : table.keys)
    {
        const uint32_t width = key.value.type.width;
        const bool isRange = key.kind == MatchKind::RANGE;
        m_hasRanges = m_hasRanges || isRange;
        if (used + width <= 64)
        {
            m_parts.push_back({m_keyWords - 1, used, width, isRange});
            used += width;
        }
        else
        {
            m_parts.push_back({m_keyWords, 0, width, isRange});
            m_keyWords += WordsOf(width);
            used = std::min(width, 64U);
        }
    }
    // Bits that a key such as `field & 0xf0` never has are ignored in entries too, as in BMv2.
    m_keyMask.resize(m_keyWords);
    for (size_t i = 0; i < m_parts.size(); ++i)
    {
        const Expr& key = table.keys[i].value;
        const bool masked = key.op == Op::BIT_AND && key.args[1].op == Op::CONSTANT;
        Place(m_parts[i],
              masked ? key.args[1].value : Value::Ones(key.type.width),
              m_keyMask.data());
    }
    m_dataStart = KEY + m_keyWords * (m_hasRanges ? 3 : 1);
    m_stride = m_dataStart + dataWords;
    AimProbe();
}

void
MatchTable::AimProbe()
{
    static constexpr std::array<Id, 2> NO_CHAINS = {NONE, NONE};
    m_probe = {NO_CHAINS.data(), nullptr, 63, 8 * m_stride};
    if (m_count > 0)
    {
        m_probe.heads = m_tuples.front().heads.data();
        m_probe.keys = reinterpret_cast<const uint8_t*>(Row(0) + KEY);
        m_probe.shift = m_tuples.front().shift;
    }
}

Id
MatchTable::Find(const TableEntry& entry) const
{
    const Pattern pattern = Pack(entry);
    const size_t position = FindTuple(pattern.mask);
    if (position == m_tuples.size())
    {
        return NONE;
    }
    const Tuple& tuple = m_tuples[position];
    Id id = tuple.heads[ChainOf(tuple, pattern.words.data())];
    while (id != NONE && (static_cast<int64_t>(Row(id)[RANK]) != pattern.rank ||
                          !std::equal(pattern.words.begin(), pattern.words.end(), Row(id) + KEY)))
    {
        id = Row(id)[LINK];
    }
    return id;
}

Id
MatchTable::Insert(const TableEntry& entry)
{
    const Pattern pattern = Pack(entry);
    if (m_free.empty())
    {
        m_free.push_back(m_rows.size() / m_stride);
        m_rows.resize((m_free.back() + size_t{1}) * m_stride + 1);
    }
    const Id handle = m_free.back();
    m_free.pop_back();
    Row(handle)[RANK] = pattern.rank;
    Row(handle)[AGE] = m_inserted++;
    std::copy(pattern.words.begin(), pattern.words.end(), Row(handle) + KEY);

    size_t position = FindTuple(pattern.mask);
    if (position == m_tuples.size())
    {
        m_tuples.push_back(
            {pattern.mask[0], 61, 0, std::vector<Id>(8, NONE), pattern.mask, pattern.rank});
    }
    Tuple& tuple = m_tuples[position];
    if (++tuple.count * 4 > tuple.heads.size())
    {
        Grow(tuple);
    }
    Link(tuple, handle);
    tuple.bestRank = std::max(tuple.bestRank, pattern.rank);
    for (; position > 0 && m_tuples[position - 1].bestRank < m_tuples[position].bestRank;
         --position)
    {
        std::swap(m_tuples[position - 1], m_tuples[position]);
    }
    ++m_count;
    AimProbe();
    return handle;
}

bool
MatchTable::Erase(const TableEntry& entry)
{
    const Id handle = Find(entry);
    if (handle == NONE)
    {
        return false;
    }
    const auto tuple = m_tuples.begin() + static_cast<ptrdiff_t>(FindTuple(Pack(entry).mask));
    Id& head = tuple->heads[ChainOf(*tuple, Row(handle) + KEY)];
    if (head == handle)
    {
        head = Row(handle)[LINK];
    }
    else
    {
        Id before = head;
        while (Row(before)[LINK] != handle)
        {
            before = Row(before)[LINK];
        }
        Row(before)[LINK] = Row(handle)[LINK];
    }
    if (--tuple->count == 0)
    {
        m_tuples.erase(tuple);
    }
    m_free.push_back(handle);
    --m_count;
    AimProbe();
    return true;
}

Id
MatchTable::Lookup(const uint64_t* key) const
{
    Id best = NONE;
    for (const Tuple& tuple : m_tuples)
    {
        if (best != NONE && tuple.bestRank < static_cast<int64_t>(Row(best)[RANK]))
        {
            break;
        }
        Id id = tuple.heads[ChainOf(tuple, key)];
        while (id != NONE && !Matches(tuple, id, key))
        {
            id = Row(id)[LINK];
        }
        if (id != NONE && (best == NONE || Outranks(id, best)))
        {
            best = id;
        }
    }
    return best;
}

void
MatchTable::NoteFootprint() const
{
    if (m_count == 0)
    {
        return;
    }
    Footprint::Note(this, offsetof(MatchTable, m_inserted));
    Footprint::NoteElements(m_tuples);
    Footprint::NoteElements(m_rows);
    for (const Tuple& tuple : m_tuples)
    {
        Footprint::NoteElements(tuple.heads);
        Footprint::Note(tuple.mask.data(), IsSimple() ? 0 : sizeof(uint64_t));
    }
}

void
MatchTable::SetData(Id handle, const std::vector<uint64_t>& data)
{
    std::copy(data.begin(), data.end(), Row(handle) + m_dataStart);
}

MatchTable::Pattern
MatchTable::Pack(const TableEntry& entry) const
{
    Pattern pattern{std::vector<uint64_t>(m_keyWords),
                    std::vector<uint64_t>(m_dataStart - KEY),
                    m_prioritised ? entry.priority : 0};
    uint64_t* words = pattern.words.data();
    for (size_t i = 0; i < m_parts.size(); ++i)
    {
        const Part& part = m_parts[i];
        const Match& match = entry.keys[i];
        if (part.isRange)
        {
            const Value& high = match.form == Match::BETWEEN ? match.second : match.value;
            Place(part, match.value, words + m_keyWords);
            Place(part,
                  match.form == Match::ANY ? Value::Ones(part.width) : high,
                  words + size_t{2} * m_keyWords);
        }
        else
        {
            Place(part, match.value, words);
            Place(part, match.Mask(part.width), pattern.mask.data());
        }
    }
    for (uint32_t i = 0; i < m_keyWords; ++i)
    {
        words[i] &= pattern.mask[i] & m_keyMask[i];
        pattern.rank += m_prioritised ? 0 : __builtin_popcountll(pattern.mask[i]);
    }
    return pattern;
}

size_t
MatchTable::FindTuple(const std::vector<uint64_t>& mask) const
{
    const auto hasMask = [&](const Tuple& tuple) { return tuple.mask == mask; };
    return std::find_if(m_tuples.begin(), m_tuples.end(), hasMask) - m_tuples.begin();
}

size_t
MatchTable::ChainOf(const Tuple& tuple, const uint64_t* key) const
{
    uint64_t hash = 0;
    for (uint32_t i = 0; i < m_keyWords; ++i)
    {
        hash = Mix(hash, key[i] & tuple.mask[i]);
    }
    return hash >> tuple.shift;
}

bool
MatchTable::Matches(const Tuple& tuple, Id handle, const uint64_t* key) const
{
    const uint64_t* words = Row(handle) + KEY;
    for (uint32_t i = 0; i < m_keyWords; ++i)
    {
        if ((key[i] & tuple.mask[i]) != words[i])
        {
            return false;
        }
    }
    const auto outside = [&](const Part& part) {
        return part.isRange && (IsBelow(part, key, words + m_keyWords) ||
                                IsBelow(part, words + size_t{2} * m_keyWords, key));
    };
    return !m_hasRanges || std::none_of(m_parts.begin(), m_parts.end(), outside);
}

bool
MatchTable::Outranks(Id a, Id b) const
{
    const auto first = static_cast<int64_t>(Row(a)[RANK]);
    const auto second = static_cast<int64_t>(Row(b)[RANK]);
    return first != second ? first > second : Row(a)[AGE] < Row(b)[AGE];
}

void
MatchTable::Link(Tuple& tuple, Id handle)
{
    Id& head = tuple.heads[ChainOf(tuple, Row(handle) + KEY)];
    Id before = NONE;
    Id after = head;
    for (; after != NONE && Outranks(after, handle); after = Row(after)[LINK])
    {
        before = after;
    }
    Row(handle)[LINK] = after;
    if (before == NONE)
    {
        head = handle;
    }
    else
    {
        Row(before)[LINK] = handle;
    }
}

void
MatchTable::Grow(Tuple& tuple)
{
    std::vector<Id> entries;
    for (const Id head : tuple.heads)
    {
        for (Id id = head; id != NONE; id = Row(id)[LINK])
        {
            entries.push_back(id);
        }
    }
    tuple.heads.assign(tuple.heads.size() * 2, NONE);
    --tuple.shift;
    // Worst first, so that each goes to the head of its chain.
    std::for_each(entries.rbegin(), entries.rend(), [&](Id id) { Link(tuple, id); });
}

} // namespace ns3::innet::pisa
