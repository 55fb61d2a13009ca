// SPDX-License-Identifier: GPL-2.0-only

#include "rail-recipe.h"

#include "ns3/innet-integer.h"

#include <algorithm>

namespace ns3::innet
{

namespace
{

constexpr uint64_t LEAST_SLICE_BYTES = 128 << 10; ///< The chunk of NCCL's NVLS.
constexpr uint64_t MOST_SLICES = 64;              ///< More would gain under 2%.

/// @return Whether sums in the NVSwitches would end the operation sooner than plain copies.
bool
IsNvlsFaster(const RailRecipe& recipe, double bytes)
{
    const GpuHostProfile& host = recipe.cluster.GetHost();
    const auto members = static_cast<double>(recipe.layout.mostMembers);
    const auto rails = static_cast<double>(recipe.layout.rails.size());
    const double overNvLink = 8 * bytes / static_cast<double>(host.nvlinkRate);
    const double overRail = 8 * bytes / rails / static_cast<double>(host.nicRate);
    // A head's link is the busiest.
    const double plain = overNvLink * (members + rails - 2) / rails;
    const double summed = overNvLink * (1 + 1 / rails) / recipe.costs.nvlsEfficiency;
    return host.nvSwitchReduces && members > 2 &&
           recipe.GetLaunchSeconds(true) + std::max(summed, overRail) <
               recipe.GetLaunchSeconds(false) + std::max(plain, overRail);
}

} // namespace

RailRecipe::RailRecipe(const GpuCluster& cluster,
                       const NcclCosts& costs,
                       const RailLayout& layout,
                       const Collective& collective)
    : cluster(cluster),
      costs(costs),
      layout(layout),
      type(collective.type),
      wordType(type == DataType::INT32                             ? ElementType::INT32
               : type == DataType::BFLOAT16 && layout.addsBfloat16 ? ElementType::BFLOAT16_PAIR
                                                                   : ElementType::FLOAT32),
      wordBytes(wordType == ElementType::FLOAT32 ? GetElementBytes(type) : ELEMENT_BYTES)
{
    const uint64_t each = DivideUp(DivideUp(collective.bytes, wordBytes), layout.rails.size());
    for (const Rail& rail : layout.rails)
    {
        const uint64_t offset = std::min(collective.bytes, shares.size() * each * wordBytes);
        RailShare& share = shares.emplace_back();
        const uint64_t chunkBytes = uint64_t{rail.chunk} * wordBytes;
        share.offset = offset;
        share.bytes = std::min(each * wordBytes, collective.bytes - offset);
        share.chunks = DivideUp(share.bytes, chunkBytes);
        share.sliceBytes = chunkBytes * std::max(DivideUp(LEAST_SLICE_BYTES, chunkBytes),
                                                 DivideUp(share.chunks, MOST_SLICES));
        share.slices = static_cast<uint32_t>(DivideUp(share.bytes, share.sliceBytes));
        if (layout.quantises && wordType == ElementType::FLOAT32)
        {
            share.lead = std::min<uint64_t>(share.chunks, rail.slots);
        }
    }
    nvls = IsNvlsFaster(*this, static_cast<double>(collective.bytes));
}

double
RailRecipe::GetLaunchSeconds(bool withNvls) const
{
    // Only the first slices' copy into NVLS's buffers, and the last ones' out, overlap with
    // nothing.
    const auto bytes = static_cast<double>(shares.size() * shares.front().GetBytes(1));
    return withNvls ? costs.nvlsLaunch + 2 * bytes / (NVLS_CHANNELS * costs.nvlsCopyRate)
                    : costs.launch;
}

uint64_t
RailRecipe::CountChunks(std::size_t rail, uint32_t slices) const
{
    return DivideUp(shares[rail].GetBytes(slices), uint64_t{layout.rails[rail].chunk} * wordBytes);
}

std::vector<LinkLoad>
RailRecipe::ListNvLinkLoads(std::size_t node, std::size_t rail, bool toHead) const
{
    const std::vector<Rank>& members = layout.nodes[node].members;
    const Rank head = layout.nodes[node].heads[rail];
    std::vector<LinkLoad> loads;
    if (members.size() == 1)
    {
        return loads;
    }
    // An NVSwitch fetches an addend from every GPU, and multicasts to every GPU: the head too.
    const double weight = nvls ? 1 / costs.nvlsEfficiency : 1;
    for (const Rank member : members)
    {
        if (nvls || member != head)
        {
            loads.push_back({cluster.GetNvLinkUp(member) + (toHead ? 0 : 1), weight});
        }
    }
    loads.push_back({cluster.GetNvLinkUp(head) + (toHead ? 1 : 0),
                     nvls ? weight : static_cast<double>(members.size() - 1)});
    return loads;
}

std::vector<CollectiveFlow>
RailRecipe::ListFlows() const
{
    std::vector<CollectiveFlow> flows;
    for (uint32_t rail = 0; rail < shares.size() && shares[rail].bytes > 0; ++rail)
    {
        std::map<double, std::vector<DirectedLink>> byBytes;
        const auto add = [&byBytes](const std::vector<LinkLoad>& loads, double bytes) {
            for (const LinkLoad& load : loads)
            {
                byBytes[load.weight * bytes].push_back(load.link);
            }
        };
        const RailShare& share = shares[rail];
        add(layout.rails[rail].loads,
            static_cast<double>(share.chunks + share.lead) * layout.rails[rail].wireBytes);
        for (std::size_t node = 0; node < layout.nodes.size(); ++node)
        {
            add(ListNvLinkLoads(node, rail, true), static_cast<double>(share.bytes));
            add(ListNvLinkLoads(node, rail, false), static_cast<double>(share.bytes));
        }
        for (auto& [bytes, links] : byBytes)
        {
            flows.push_back({rail, std::move(links), bytes, static_cast<double>(share.chunks)});
        }
    }
    return flows;
}

} // namespace ns3::innet
