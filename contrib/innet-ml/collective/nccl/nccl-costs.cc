// SPDX-License-Identifier: GPL-2.0-only

#include "nccl-costs.h"

namespace ns3::innet
{

const char*
GetName(NcclProtocol protocol)
{
    return std::array{"LL", "LL128", "Simple"}.at(static_cast<size_t>(protocol));
}

double
GetFlagFactor(NcclProtocol protocol)
{
    return std::array{2.0, 128.0 / 120, 1.0}.at(static_cast<size_t>(protocol));
}

NcclCosts::NcclCosts(const GpuHostProfile& host)
{
    const Document& table = host.source.At("nccl");
    std::vector<std::string> keys{"choice"};
    const auto read = [&](const char* key, double least, double most) {
        return table.At(keys.emplace_back(key)).AsReal(least, most);
    };
    const auto time = [&](const char* key) { return read(key, 0, 1e6) * 1e-6; };
    const auto rate = [&](const char* key) { return read(key, 1e-3, 1e6) * 1e9; };
    protocols = {{{time("ll_step_us"), time("ll_network_us"), rate("ll_gb_per_s")},
                  {time("ll128_step_us"), time("ll128_network_us"), rate("ll128_gb_per_s")},
                  {time("simple_step_us"), time("simple_network_us"), rate("simple_gb_per_s")}}};
    launch = time("launch_us");
    peerLaunch = time("peer_launch_us");
    llNetworkRate = rate("ll_network_gb_per_s");
    nicEfficiency = read("nic_efficiency", 0.01, 1);
    peerEfficiency = read("peer_efficiency", 0.01, 1);
    ll128SystemFence = table.At(keys.emplace_back("ll128_system_fence")).AsBool();
    const auto wants = [&](const char* key) { return host.nvSwitchReduces || table.Has(key); };
    nvlsLaunch = wants("nvls_launch_us") ? time("nvls_launch_us") : 0;
    nvlsCopyRate = wants("nvls_copy_gb_per_s") ? rate("nvls_copy_gb_per_s") : 1;
    nvlsSumRate = wants("nvls_sum_gb_per_s") ? rate("nvls_sum_gb_per_s") : 1;
    nvlsEfficiency = wants("nvls_efficiency") ? read("nvls_efficiency", 0.01, 1) : 1;
    table.AllowOnly(keys);
}

const NcclCosts::Protocol&
NcclCosts::Get(NcclProtocol protocol) const
{
    return protocols.at(static_cast<size_t>(protocol));
}

NcclBeliefs::NcclBeliefs(const GpuHostProfile& host)
{
    const Document& table = host.source.At("nccl").At("choice");
    std::vector<std::string> keys{"nvlink_gb_per_s", "post_us"};
    const auto read = [&](const char* key) {
        const Document& list = table.At(keys.emplace_back(key));
        ByNodes rates{};
        if (list.GetItems().size() != rates.size())
        {
            list.Fail("expected three rates: on one node, on two, and on more");
        }
        for (size_t i = 0; i < rates.size(); ++i)
        {
            rates[i] = list.At(i).AsReal(1e-3, 1e6);
        }
        return rates;
    };
    nvlink = table.At("nvlink_gb_per_s").AsReal(1e-3, 1e5);
    postMicros = table.At("post_us").AsReal(0, 1e6);
    ll = read("ll_gb_per_s");
    ringLl128 = read("ring_ll128_gb_per_s");
    treeLl128 = read("tree_ll128_gb_per_s");
    treeSimple = read("tree_gb_per_s");
    table.AllowOnly(keys);
}

} // namespace ns3::innet
