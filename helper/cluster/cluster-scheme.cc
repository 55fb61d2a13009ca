// SPDX-License-Identifier: GPL-2.0-only

#include "cluster-options.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>

namespace ns3::innet
{

namespace
{

std::vector<CollectiveSchemeFactory>&
GetSchemeFactories()
{
    static std::vector<CollectiveSchemeFactory> factories;
    return factories;
}

} // namespace

bool
RegisterCollectiveScheme(CollectiveSchemeFactory factory)
{
    GetSchemeFactories().push_back(std::move(factory));
    return true;
}

ClusterOptions::ClusterOptions()
{
    network.topology = "rail";
    roce.cc = "none"; // PFC alone is nearest to the InfiniBand that the hosts were mostly fitted on
    network.rate = 0;
    network.delay = 500 * NANOSECOND; // SimAI's, for 100 m of fibre
    for (const CollectiveSchemeFactory& make : GetSchemeFactories())
    {
        schemes.push_back(make());
    }
}

std::vector<std::string>
ClusterOptions::ListAlgorithms() const
{
    std::vector<std::string> names;
    for (const auto& scheme : schemes)
    {
        const std::vector<std::string> own = scheme->GetNames();
        names.insert(names.end(), own.begin(), own.end());
    }
    return names;
}

CollectiveScheme&
ClusterOptions::FindScheme(const std::string& name) const
{
    if (const std::vector<std::string> all = ListAlgorithms();
        std::count(all.begin(), all.end(), name) > 1)
    {
        throw InputError("--algorithm: two are called " + Quote(name) +
                         "; give yours another name");
    }
    for (const auto& scheme : schemes)
    {
        const std::vector<std::string> own = scheme->GetNames();
        if (std::find(own.begin(), own.end(), name) != own.end())
        {
            return *scheme;
        }
    }
    throw InputError("--algorithm: there is no " + Quote(name));
}

} // namespace ns3::innet
