// SPDX-License-Identifier: GPL-2.0-only
#include "nesoi-switch-kinds.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>

namespace ns3::innet::nesoi
{

SwitchKinds::SwitchKinds(const std::string& fallback)
    : m_default(WithContext("--target", [&] { return Load(fallback); }))
{
}

SwitchKind
SwitchKinds::Load(const std::string& target)
{
    static const std::map<std::string, std::string> synonyms{{"v1model", "bmv2"},
                                                             {"tna", "tofino"},
                                                             {"t2na", "tofino2"}};
    const std::string name = synonyms.count(target) != 0 ? synonyms.at(target) : target;
    if (m_loaded.count(name) == 0)
    {
        // No limits of an NPL chip are public, so it gets none.
        SwitchKind kind{
            "npl",
            "generic",
            std::make_shared<pisa::Target>(pisa::LoadTarget(name == "npl" ? "bmv2" : name))};
        if (name != "npl")
        {
            kind.language = "p4";
            kind.arch = kind.target->architecture;
        }
        m_loaded[name] = kind;
    }
    return m_loaded[name];
}

SwitchKind
SwitchKinds::Get(const Topology& topology, NodeId node)
{
    const auto property = [&](const char* key) {
        const auto& properties = topology.GetNode(node).properties;
        return properties.count(key) != 0 ? ToLower(properties.at(key)) : "";
    };
    const std::string language = property("language");
    const std::string arch = property("arch").empty() ? property("architecture") : property("arch");
    const std::vector<std::string> known{"v1model", "bmv2", "tna", "tofino", "t2na", "tofino2"};
    if (language == "npl" || (language.empty() && arch == "generic"))
    {
        return Load("npl");
    }
    if (!language.empty() && language != "p4")
    {
        throw InputError(
            Concat(topology.Where(node), ": language ", Quote(language), " is neither p4 nor npl"));
    }
    if (arch.empty())
    {
        return language == "p4" && m_default.language != "p4" ? Load("bmv2") : m_default;
    }
    if (std::find(known.begin(), known.end(), arch) == known.end())
    {
        throw InputError(Concat(topology.Where(node),
                                ": arch ",
                                Quote(arch),
                                " is none of ",
                                Join(known, ", ")));
    }
    return Load(arch);
}

} // namespace ns3::innet::nesoi
