// SPDX-License-Identifier: GPL-2.0-only

#include "calibrate-profile.h"

#include "ns3/innet-text.h"

namespace ns3::innet
{

namespace
{

void
SetValue(Document& table, const std::string& key, const Document& value)
{
    const size_t dot = key.find('.');
    if (dot == std::string::npos)
    {
        table.Set(key, value);
        return;
    }
    Document inner = table.At(key.substr(0, dot));
    SetValue(inner, key.substr(dot + 1), value);
    table.Set(key.substr(0, dot), std::move(inner));
}

} // namespace

const Document&
GetProfileValue(const Document& profile, const std::string& key)
{
    const Document* value = &profile;
    for (const std::string& part : Split(key, '.'))
    {
        value = &value->At(part);
    }
    return *value;
}

Document
WithProfileValues(Document profile, const std::vector<Document::Member>& values)
{
    for (const auto& [key, value] : values)
    {
        SetValue(profile, key, value);
    }
    return profile;
}

std::string
RewriteProfile(const std::string& text,
               const std::string& name,
               const std::vector<Document::Member>& values,
               const std::string& comment)
{
    const Document profile = ParseToml(text, name);
    std::vector<std::string> lines = Split(text, '\n');
    for (const auto& [key, value] : values)
    {
        const Document& old = GetProfileValue(profile, key);
        std::string& line = lines.at(old.GetLineNumber() - 1);
        const size_t equals = line.find('=');
        if (equals == std::string::npos ||
            !EndsWith(Trim(line.substr(0, equals)), Split(key, '.').back()))
        {
            old.Fail("must stand on a line of its own, to be rewritten");
        }
        line = Concat(line.substr(0, equals), "= ", value.ToJson(false), " # ", comment);
    }
    return Join(lines, "\n");
}

} // namespace ns3::innet
