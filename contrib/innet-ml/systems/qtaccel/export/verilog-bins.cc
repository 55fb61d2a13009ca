// SPDX-License-Identifier: GPL-2.0-only
// From a state to its row, as comparisons with constants; see verilog-agent.h.

#include "verilog-agent.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

namespace ns3::innet
{

namespace
{

constexpr uint32_t MAX_BINS = 1024; ///< Of one dimension: each takes a comparator.

/// @return The format in which a value travels, which fills whole bytes.
FixedFormat
GetWireFormat(const QtaccelAgent& agent)
{
    return {8 * agent.GetSettings().packetFormat.Bytes(), 0};
}

uint32_t
GetLeastRow(const QtaccelAgent& agent)
{
    return agent.GetRow(StateVector(agent.GetSettings().bins.size(), GetWireFormat(agent).Min()));
}

/// Prints the search among the bins of one dimension.
struct BinSearch
{
    std::string value;          ///< The wire that is compared.
    unsigned valueBits;         ///< Its width.
    unsigned rowBits;           ///< That of the result.
    std::vector<BinEdge> edges; ///< Bin n starts at edge n - 1.

    std::string Print(size_t first, size_t last, const std::string& indent) const
    {
        if (first == last)
        {
            return Concat(rowBits, "'d", first == 0 ? 0 : edges[first - 1].rows);
        }
        const size_t upper = (first + last + 1) / 2;
        const int64_t edge = edges[upper - 1].value;
        return Concat(value, edge < 0 ? " < -" : " < ", valueBits, "'sd", std::abs(edge)) +
               Concat("\n", indent, "? ", Print(first, upper - 1, indent + "  ")) +
               Concat("\n", indent, ": ", Print(upper, last, indent + "  "));
    }
};

std::string
PrintKey(KeySource key, unsigned valueBits)
{
    if (key.kind != KeySource::FIELD)
    {
        return Concat("32'd", key.kind == KeySource::VALUE ? static_cast<uint32_t>(key.body) : 0);
    }
    const std::string value = Concat("value", key.body);
    const std::string sign = Concat(value, "[", valueBits - 1, "]");
    return valueBits == 32 ? value : Concat("{{", 32 - valueBits, "{", sign, "}}, ", value, "}");
}

} // namespace

std::vector<BinEdge>
FindBinEdges(const QtaccelAgent& agent, size_t dim)
{
    const FixedFormat wire = GetWireFormat(agent);
    StateVector state(agent.GetSettings().bins.size(), wire.Min());
    const auto rowAt = [&](int64_t value) {
        state[dim] = static_cast<int32_t>(value);
        return agent.GetRow(state);
    };
    std::vector<BinEdge> edges;
    for (int64_t low = wire.Min(); rowAt(low) < rowAt(wire.Max()); low = edges.back().value)
    {
        const uint32_t row = rowAt(low);
        int64_t high = wire.Max();
        while (high - low > 1)
        {
            const int64_t middle = low + (high - low) / 2;
            (rowAt(middle) == row ? low : high) = middle;
        }
        edges.push_back({static_cast<int32_t>(high), rowAt(high) - GetLeastRow(agent)});
    }
    return edges;
}

std::string
PrintBins(const QtaccelAgent& agent)
{
    const QtaccelAgentSettings& settings = agent.GetSettings();
    const unsigned valueBits = GetWireFormat(agent).bits;
    const unsigned rowBits = GetAddressBits(settings.CountStates());
    std::string text;
    std::string row = Concat(rowBits, "'d", GetLeastRow(agent));
    for (size_t dim = 0; dim < settings.bins.size(); ++dim)
    {
        if (settings.bins[dim] > MAX_BINS)
        {
            throw FitError(Concat("dimension ", dim, " has more than ", MAX_BINS, " bins"));
        }
        const BinSearch search{Concat("value", dim), valueBits, rowBits, FindBinEdges(agent, dim)};
        const auto isKey = [dim](KeySource key) {
            return key.kind == KeySource::FIELD && static_cast<size_t>(key.body) == dim;
        };
        if (!search.edges.empty() || isKey(settings.stateKey) || isKey(settings.rewardKey))
        {
            const size_t lowest = (settings.bins.size() - 1 - dim) * valueBits;
            text += Concat("  wire signed [", valueBits - 1, ":0] ", search.value) +
                    Concat(" = values[", lowest, "+:", valueBits, "];\n");
        }
        if (!search.edges.empty())
        {
            text += Concat("  wire [", rowBits - 1, ":0] rows", dim, " = ") +
                    search.Print(0, search.edges.size(), "    ") + ";\n\n";
            row += Concat(" + rows", dim);
        }
    }
    return Concat(text, "  assign row = ", row, ";\n") +
           Concat("  assign state_key = ", PrintKey(settings.stateKey, valueBits), ";\n") +
           Concat("  assign reward_key = ", PrintKey(settings.rewardKey, valueBits), ";\n");
}

} // namespace ns3::innet
