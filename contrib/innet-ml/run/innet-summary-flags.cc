// SPDX-License-Identifier: GPL-2.0-only

#include "innet-summary-flags.h"

#include "innet-version.inc"

#include "ns3/innet-output-file.h"
#include "ns3/innet-process.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <cmath>
#include <set>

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

/// @return Whether this program, with the other flags as they were, works out the same value.
bool
ComesOutAgain(const Document& flags, const Document::Member& flag)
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

/**
 * An AllReduce's window and waits followed from latencies that release 0.1.0 alone had, so they
 * are held against its rule. The length of the path is known only in a star.
 * @return Those of "slots", "timeout" and "patience" that it would have chosen.
 */
std::set<std::string>
ListChosenWindow(const Document& summary)
{
    const Document& p = summary.At("parameters");
    const auto time = [&p](const char* name) { return 1.0 * p.At(name).AsDuration(); };
    const bool peers = p.At("algorithm").AsText() == "ring" || p.At("algorithm").AsText() == "ps";
    const double workers = p.At("workers").AsReal();
    const double slots = p.At("slots").AsReal();
    const double jobs = p.At("jobs").AsReal();
    const double bytes = summary.At("metrics").At("frame_bytes").AsReal() + 20; // With the gap.
    const double wire = 8 * bytes * SECOND / p.At("rate").AsRate();
    const double sharing = p.At("job-hosts").AsText() == "shared" ? jobs : 1;
    const double chunkTime = std::max(wire, time("host-cost")) * sharing *
                             (peers ? std::max(1.0, 2 * (workers - 1) / workers) : 1);
    const double window = slots * std::max(wire * jobs, time("host-cost") * sharing);
    const bool tofino = StartsWith(p.At("target").AsText(), "tofino");
    const double pass = !tofino ? 0 : (peers ? 184 : 267) * NANOSECOND;
    std::set<std::string> chosen;
    for (int links = 1; links <= (p.At("topology").AsText() == "star" ? 1 : 3); ++links)
    {
        const double crossings = peers ? 2 : 1;
        const double trip =
            crossings * (2 * links * (wire + time("delay") + pass) - pass + time("host-cost"));
        if (slots == std::exp2(std::clamp(std::ceil(std::log2(1.05 * trip / chunkTime)), 0., 13.)))
        {
            chosen.insert("slots");
        }
        const double loaded =
            std::max(trip + crossings * 2 * links * time("jitter"), window * (peers ? 4 : 1));
        if (time("timeout") == (std::floor(3 * loaded / MICROSECOND) + 1) * MICROSECOND)
        {
            chosen.insert("timeout");
        }
    }
    // Training adds its compute time, which leaves no round number.
    const double lag = time("patience") - 10000 * time("timeout") - 2 * time("straggler-delay");
    if (lag == 0 || (lag > 0 && std::fmod(lag, MILLISECOND) != 0))
    {
        chosen.insert("patience");
    }
    return chosen;
}

/// Release 0.1.0 did not say what was given. A value that `auto` would have come to counts as not.
Document
DropWhatAutoGives(const Document& summary,
                  const Document& flags,
                  const Document& defaults,
                  Words& notices)
{
    const bool hasWindow = flags.Has("patience") && summary.At("parameters").Has("job-hosts") &&
                           summary.Get("metrics", Document::Map()).Has("frame_bytes");
    const std::set<std::string> chosen =
        hasWindow ? ListChosenWindow(summary) : std::set<std::string>();
    Document kept = Document::Map();
    Words fixed;
    Words freed;
    for (const auto& flag : flags.GetMembers())
    {
        const std::string& name = flag.first;
        const bool ofWindow =
            hasWindow && (name == "slots" || name == "timeout" || name == "patience");
        const bool open = Holds(defaults, {name, "auto"}) && flag.second.ToText() != "auto";
        if (open && (ofWindow ? chosen.count(name) > 0 : ComesOutAgain(flags, flag)))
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
    return told ? recovered : DropWhatAutoGives(summary, recovered, defaults, notices);
}

} // namespace ns3::innet
