// SPDX-License-Identifier: GPL-2.0-only

#include "innet-document-assembler.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

namespace ns3::innet
{

DocumentAssembler::DocumentAssembler(std::string file)
    : m_file(std::move(file))
{
}

void
DocumentAssembler::SetKey(const std::string& key, std::size_t line)
{
    if (!m_open.back().keys.insert(key).second)
    {
        throw InputError(m_file, line, "the key " + Quote(key) + " appears twice");
    }
    m_key = key;
}

void
DocumentAssembler::Add(Document value, std::size_t line)
{
    const bool opens = value.IsList() || value.IsMap();
    Document* parent = m_open.empty() ? nullptr : m_open.back().value;
    const auto below = [parent](std::string name) {
        return std::make_shared<const Document::Place>(
            Document::Place{parent != nullptr ? parent->m_place : nullptr, std::move(name)});
    };
    value.m_line = static_cast<uint32_t>(line);
    Document* placed = &m_root;
    if (parent == nullptr)
    {
        value.m_place = below(m_file);
        m_root = std::move(value);
    }
    else if (parent->IsMap())
    {
        value.m_place = below("." + m_key);
        placed = &parent->m_members.emplace_back(m_key, std::move(value)).second;
    }
    else
    {
        // A list's scalars share its place, so that a million weights cost no more allocations.
        const std::size_t index = parent->m_items.size();
        value.m_place = opens ? below(Concat('[', index, ']')) : parent->m_place;
        value.m_index = opens ? -1 : static_cast<int64_t>(index);
        placed = &parent->Append(std::move(value));
    }
    if (opens)
    {
        if (m_open.size() == MAX_DOCUMENT_DEPTH)
        {
            throw InputError(m_file,
                             line,
                             Concat("nested deeper than the limit of ", MAX_DOCUMENT_DEPTH));
        }
        m_open.push_back({placed, {}});
    }
}

void
DocumentAssembler::Close()
{
    m_open.pop_back();
}

Document
DocumentAssembler::Take()
{
    return std::move(m_root);
}

} // namespace ns3::innet
