// SPDX-License-Identifier: GPL-2.0-only

#include "net-topology-readers.h"

#include "ns3/innet-error.h"
#include "ns3/innet-fields.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <cmath>

namespace ns3::innet
{

namespace
{

constexpr std::size_t MOST_TIERS = 3;

/// The lines `key value` at the head of htsim's file, or below one `Tier N`.
class TierSection
{
  public:
    explicit TierSection(std::string where)
        : m_where(std::move(where))
    {
    }

    void Add(const std::string& key, const std::string& value, const LineReader& lines)
    {
        if (!m_values.try_emplace(key, value, lines.Where() + ": " + key).second)
        {
            lines.Fail(key + " is given twice");
        }
    }

    bool Has(const std::string& key) const
    {
        return m_values.count(key) > 0;
    }

    uint64_t GetCount(const std::string& key, uint32_t least, uint32_t most) const
    {
        const Value& value = At(key);
        return WithContext(value.second, [&] { return ParseInteger(value.first, least, most); });
    }

    /// @return the value of @p key times @p unit, which must lie from @p least to @p most
    int64_t GetScaled(const std::string& key, double unit, int64_t least, int64_t most) const
    {
        const Value& value = At(key);
        const double scaled =
            WithContext(value.second, [&] { return ParseReal(value.first); }) * unit;
        if (scaled < static_cast<double>(least) || scaled > static_cast<double>(most))
        {
            Fail(key, Quote(value.first) + " is out of range");
        }
        return std::llround(scaled);
    }

    [[noreturn]] void Fail(const std::string& key, const std::string& message) const
    {
        throw InputError(At(key).second + ": " + message);
    }

  private:
    using Value = std::pair<std::string, std::string>; ///< its text, and how an error begins

    const Value& At(const std::string& key) const
    {
        if (!Has(key))
        {
            throw InputError(m_where + ": " + key + " is missing");
        }
        return m_values.at(key);
    }

    std::string m_where;
    std::map<std::string, Value> m_values;
};

/// A tier's switches, and the links below them.
struct Tier
{
    uint64_t down = 0;       ///< ports of each switch
    uint64_t up = 0;         ///< likewise
    uint64_t bundle = 1;     ///< parallel links to each switch below
    Picoseconds latency = 0; ///< of a switch
    LinkSpec link;
};

bool
IsHeadKey(const std::string& key)
{
    return key == "nodes" || key == "tiers" || key == "podsize";
}

/// @return the head of the file from the current row on, and then the tiers from 0
std::vector<TierSection>
ReadTierSections(LineReader& lines)
{
    const std::vector<std::string> tierKeys = {"downlink_speed_gbps",
                                               "downlink_latency_ns",
                                               "switch_latency_ns",
                                               "radix_down",
                                               "radix_up",
                                               "bundle",
                                               "oversubscribed"};
    std::vector<TierSection> sections{TierSection(lines.Where())};
    do
    {
        const std::vector<std::string> words = GetFields(lines);
        const std::string key = words.size() == 2 ? ToLower(words[0]) : "";
        if (key == "tier")
        {
            if (words[1] != Concat(sections.size() - 1) || sections.size() > MOST_TIERS)
            {
                lines.Fail("expected the tiers 0, 1 and perhaps 2, in that order");
            }
            sections.emplace_back(lines.Where());
        }
        else if (key == "queue_up" || key == "queue_down")
        {
            lines.Fail("a switch's queues share one buffer: remove " + key + ", and give --buffer");
        }
        else if (sections.size() == 1 ? IsHeadKey(key)
                                      : std::count(tierKeys.begin(), tierKeys.end(), key) > 0)
        {
            sections.back().Add(key, words[1], lines);
        }
        else
        {
            lines.Fail(Concat("expected ",
                              sections.size() == 1 ? "nodes, tiers, podsize" : Join(tierKeys, ", "),
                              " or tier, and a number, as in htsim's topologies"));
        }
    } while (NextRow(lines));
    return sections;
}

Tier
ReadTier(const TierSection& section, bool isTop, const LinkSpec& link)
{
    const auto time = [&section](const char* key, Picoseconds absent) {
        return section.Has(key) ? section.GetScaled(key, NANOSECOND, 0, SECOND) : absent;
    };
    Tier tier;
    tier.down = section.GetCount("radix_down", 1, Topology::MAX_PORT);
    if (isTop && section.Has("radix_up"))
    {
        section.Fail("radix_up", "nothing is above this tier");
    }
    tier.up = isTop ? 0 : section.GetCount("radix_up", 1, Topology::MAX_PORT);
    tier.bundle = section.Has("bundle") ? section.GetCount("bundle", 1, Topology::MAX_PORT) : 1;
    tier.latency = time("switch_latency_ns", 0);
    tier.link = link;
    tier.link.delay = time("downlink_latency_ns", link.delay);
    if (section.Has("downlink_speed_gbps"))
    {
        tier.link.rate = section.GetScaled("downlink_speed_gbps",
                                           1e9,
                                           LinkSpec::LEAST_RATE,
                                           LinkSpec::MOST_RATE);
    }
    return tier;
}

/// Refuses ports that do not add up, between tier @p at and the @p below switches under each.
void
CheckTier(const std::vector<TierSection>& sections,
          const std::vector<Tier>& tiers,
          std::size_t at,
          uint64_t below)
{
    const Tier& tier = tiers[at];
    const Tier& lower = tiers[at - 1];
    if (tier.down != below * tier.bundle)
    {
        sections[at + 1].Fail("radix_down",
                              Concat(below, " switches below, in bundles of ", tier.bundle) +
                                  Concat(", need ", below * tier.bundle, " ports"));
    }
    if (lower.up % tier.bundle != 0)
    {
        sections[at].Fail("radix_up", Concat("must be a multiple of the bundle, ", tier.bundle));
    }
    const double ratio = static_cast<double>(lower.down) * static_cast<double>(lower.link.rate) /
                         (static_cast<double>(lower.up) * static_cast<double>(tier.link.rate));
    constexpr const char* RATIO = "oversubscribed";
    if (sections[at].Has(RATIO) &&
        std::abs(static_cast<double>(sections[at].GetCount(RATIO, 1, UINT16_MAX)) - ratio) > 1e-6)
    {
        sections[at].Fail(RATIO, "the ports and their speeds give " + FormatReal(ratio));
    }
}

/// @return @p pods pods, wired as htsim does it, with the names of MakeFatTree()
Topology
WireTiers(const std::string& path, std::vector<Tier> tiers, uint64_t pods, uint64_t edgesPerPod)
{
    // A path enters and leaves each switch once, so either link can bear half of its latency.
    for (std::size_t at = 0; at < tiers.size(); ++at)
    {
        tiers[at].link.delay += (tiers[at].latency + (at > 0 ? tiers[at - 1].latency : 0)) / 2;
    }
    Topology topology;
    topology.SetSource(path);
    const auto connect = [&](uint64_t lower, uint64_t upper, const Tier& tier) {
        for (uint64_t i = 0; i < tier.bundle; ++i)
        {
            topology.AddLink(static_cast<NodeId>(lower), static_cast<NodeId>(upper), tier.link);
        }
    };
    const uint64_t edges = pods * edgesPerPod;
    const uint64_t aggsPerPod = tiers[0].up / tiers[1].bundle;
    AddNumberedNodes(topology, "h", edges * tiers[0].down, false);
    const NodeId firstEdge = AddNumberedNodes(topology, "edge", edges, true);
    const NodeId firstAgg = AddNumberedNodes(topology, "agg", pods * aggsPerPod, true);
    for (NodeId host = 0; host < firstEdge; ++host)
    {
        connect(host, firstEdge + host / tiers[0].down, tiers[0]);
    }
    for (uint64_t pair = 0; pair < edges * aggsPerPod; ++pair)
    {
        const uint64_t edge = pair / aggsPerPod;
        connect(firstEdge + edge,
                firstAgg + edge / edgesPerPod * aggsPerPod + pair % aggsPerPod,
                tiers[1]);
    }
    if (tiers.size() == MOST_TIERS)
    {
        const uint64_t coresPerAgg = tiers[1].up / tiers[2].bundle;
        const NodeId firstCore = AddNumberedNodes(topology, "core", aggsPerPod * coresPerAgg, true);
        for (uint64_t pair = 0; pair < pods * aggsPerPod * coresPerAgg; ++pair)
        {
            const uint64_t agg = pair / coresPerAgg;
            connect(firstAgg + agg,
                    firstCore + agg % aggsPerPod + pair % coresPerAgg * aggsPerPod,
                    tiers[2]);
        }
    }
    topology.AssignAddresses();
    return topology;
}

} // namespace

std::optional<Topology>
ReadTiers(const std::string& path, const std::string& text, const LinkSpec& link)
{
    LineReader lines = LineReader::FromText(path, text, '#');
    if (!NextRow(lines))
    {
        return std::nullopt;
    }
    SkipTitle(lines);
    if (const auto words = GetFields(lines); words.size() != 2 || !IsHeadKey(ToLower(words[0])))
    {
        return std::nullopt;
    }
    const std::vector<TierSection> sections = ReadTierSections(lines);
    const TierSection& head = sections[0];
    if (head.GetCount("tiers", 2, MOST_TIERS) != sections.size() - 1)
    {
        head.Fail("tiers", Concat("the file describes ", sections.size() - 1));
    }
    std::vector<Tier> tiers;
    for (std::size_t at = 1; at < sections.size(); ++at)
    {
        tiers.push_back(ReadTier(sections[at], at + 1 == sections.size(), link));
    }
    if (tiers[0].bundle != 1)
    {
        sections[1].Fail("bundle", "a host has one link");
    }

    const uint64_t hosts = head.GetCount("nodes", 1, Topology::MAX_NODES);
    const uint64_t podSize = head.GetCount("podsize", 1, Topology::MAX_NODES);
    if (tiers.size() == 2 && podSize != hosts)
    {
        head.Fail("podsize", Concat("two tiers make one pod, of all ", hosts, " nodes"));
    }
    if (hosts % podSize != 0 || podSize % tiers[0].down != 0)
    {
        head.Fail("podsize", "must divide the nodes, and be a multiple of tier 0's radix_down");
    }
    const uint64_t pods = hosts / podSize;
    const uint64_t edgesPerPod = podSize / tiers[0].down;
    for (std::size_t at = 1; at < tiers.size(); ++at)
    {
        CheckTier(sections, tiers, at, at == 1 ? edgesPerPod : pods);
    }
    return WithContext(path, [&] { return WireTiers(path, tiers, pods, edgesPerPod); });
}

} // namespace ns3::innet
