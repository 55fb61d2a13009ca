// SPDX-License-Identifier: GPL-2.0-only

#include "innet-document-assembler.h"
#include "innet-text-file.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <sstream>
#include <toml++/toml.h>

namespace ns3::innet
{

namespace
{

constexpr uint64_t MAX_TOML_BYTES = uint64_t{16} << 20;

void Assemble(DocumentAssembler& assembler, const toml::node& node);

/// toml++ sorts a table's keys; they are put back in the order of the file.
void
AssembleMembers(DocumentAssembler& assembler, const toml::table& table)
{
    std::vector<std::pair<const toml::key*, const toml::node*>> members;
    for (const auto& [key, value] : table)
    {
        members.emplace_back(&key, &value);
    }
    std::sort(members.begin(), members.end(), [](const auto& a, const auto& b) {
        return a.first->source().begin < b.first->source().begin;
    });
    for (const auto& [key, value] : members)
    {
        assembler.SetKey(std::string(key->str()), key->source().begin.line);
        Assemble(assembler, *value);
    }
}

Document
ToScalar(const toml::node& node)
{
    if (const auto* text = node.as_string())
    {
        return text->get();
    }
    if (const auto* integer = node.as_integer())
    {
        return integer->get();
    }
    if (const auto* real = node.as_floating_point())
    {
        return real->get();
    }
    if (const auto* boolean = node.as_boolean())
    {
        return boolean->get();
    }
    std::ostringstream date;
    date << toml::node_view(node);
    return date.str();
}

void
Assemble(DocumentAssembler& assembler, const toml::node& node)
{
    const std::size_t line = node.source().begin.line;
    if (const auto* table = node.as_table())
    {
        assembler.Add(Document::Map(), line);
        AssembleMembers(assembler, *table);
        assembler.Close();
    }
    else if (const auto* array = node.as_array())
    {
        assembler.Add(Document::List(), line);
        for (const toml::node& item : *array)
        {
            Assemble(assembler, item);
        }
        assembler.Close();
    }
    else
    {
        assembler.Add(ToScalar(node), line);
    }
}

} // namespace

Document
ParseToml(std::string_view text, const std::string& name)
{
    try
    {
        DocumentAssembler assembler(name);
        Assemble(assembler, toml::parse(text));
        return assembler.Take();
    }
    catch (const toml::parse_error& error)
    {
        throw InputError(name,
                         error.source().begin.line,
                         Concat("not valid TOML: ", error.description()));
    }
}

Document
ReadTomlFile(const std::string& path)
{
    return ParseToml(ReadTextFile(path, MAX_TOML_BYTES), path);
}

} // namespace ns3::innet
