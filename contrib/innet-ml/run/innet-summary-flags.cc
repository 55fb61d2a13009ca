// SPDX-License-Identifier: GPL-2.0-only

#include "innet-summary-flags.h"

#include "innet-version.inc"

#include "ns3/innet-output-file.h"
#include "ns3/innet-process.h"
#include "ns3/innet-text.h"

#include <algorithm>

namespace ns3::innet
{

namespace
{

using Words = std::vector<std::string>;

bool
Holds(const Document& map, const Document::Member& member)
{
    return map.Has(member.first) && map.At(member.first).ToText() == member.second.ToText();
}

/// @return Whether this program works out @p flag's value from the other @p flags.
bool
ComesOut(const Document& flags, const Document::Member& flag)
{
    const TemporaryFolder folder;
    Words words = {"/proc/self/exe", "--describe", "--out=" + folder.GetPath()};
    for (const auto& [name, value] : flags.GetMembers())
    {
        if (name != flag.first)
        {
            words.push_back(Concat("--", name, '=', value.ToText()));
        }
    }
    return RunProcess(words).status == 0 &&
           Holds(ReadJsonFile(folder.GetPath("design.json")).At("parameters"), flag);
}

/// @return Whether release 0.1.0 would have come to @p flag's value by itself.
bool
WasLeftOpen(Document flags, const Document::Member& flag, const Document& defaults)
{
    // A switch that was off by default, and is auto since.
    if (flag.second.ToText() == "false" && flag.first != "online")
    {
        return true;
    }
    if (ComesOut(flags, flag))
    {
        return true;
    }
    if (!defaults.Has("host-delay"))
    {
        return false;
    }
    // It had ideal hosts and switches, and sized a window with no regard to jitter, other traffic
    // or a parameter server's bursts.
    flags.Set("host-delay", "0s");
    flags.Set("ns3::innet::PisaHelper::StagesOnly", true);
    if (ComesOut(flags, flag))
    {
        return true;
    }
    const std::string ideal = flags.ToJson();
    for (const char* name : {"jitter", "background"})
    {
        if (flags.Has(name))
        {
            flags.Set(name, defaults.At(name));
        }
    }
    if (Holds(flags, {"algorithm", "ps"}))
    {
        flags.Set("algorithm", "ring");
    }
    return flags.ToJson() != ideal && ComesOut(flags, flag);
}

/// Release 0.1.0 did not say what was given. A value that `auto` would have come to counts as not.
Document
DropWhatAutoGives(const Document& flags, const Document& defaults, Words& notices)
{
    Document kept = Document::Map();
    Words fixed;
    Words freed;
    for (const auto& flag : flags.GetMembers())
    {
        const std::string& name = flag.first;
        const bool open = Holds(defaults, {name, "auto"}) && flag.second.ToText() != "auto";
        if (open && WasLeftOpen(flags, flag, defaults))
        {
            freed.push_back("--" + name);
            continue;
        }
        if (open)
        {
            fixed.push_back(Concat("--", name, '=', flag.second.ToText()));
        }
        kept.Set(name, flag.second);
    }
    if (!fixed.empty() || !freed.empty())
    {
        notices.push_back(Concat("--config does not say which flags were auto. Taken as auto: ",
                                 freed.empty() ? "none" : Join(freed, " "),
                                 "; as given: ",
                                 fixed.empty() ? "none" : Join(fixed, " ")));
    }
    return kept;
}

} // namespace

Document
RecoverFlags(const Document& summary, const Document& flags, Words& notices)
{
    const std::string release =
        summary.Get("host", Document::Map()).Get("innet_version", INNET_VERSION).AsText();
    if (release != INNET_VERSION)
    {
        notices.push_back(Concat("--config is a run of release ",
                                 release,
                                 ", and this is " INNET_VERSION ", so the results may differ"));
    }
    Document defaults = Document::Map();
    for (const Document& flag : flags.GetItems())
    {
        defaults.Set(flag.At("name").AsText(), flag.At("default"));
    }
    const auto& parameters = summary.At("parameters").GetMembers();
    const bool told = summary.Has("given");
    const Document given = summary.Get("given", Document::Map());
    const Document derived = summary.Get("derived", Document::Map());
    // A flag's default, when it is given, overrides an attribute.
    const bool keepsDefaults =
        !told && std::any_of(parameters.begin(), parameters.end(), [](const auto& parameter) {
            return StartsWith(parameter.first, "ns3::");
        });
    Document recovered = Document::Map();
    for (const auto& parameter : parameters)
    {
        const std::string& name = parameter.first;
        if (Holds(derived, parameter))
        {
            if (given.Has(name))
            {
                recovered.Set(name, given.At(name));
            }
        }
        else if (given.Has(name) || keepsDefaults || !Holds(defaults, parameter))
        {
            recovered.Set(name, parameter.second);
        }
    }
    return told ? recovered : DropWhatAutoGives(recovered, defaults, notices);
}

} // namespace ns3::innet
