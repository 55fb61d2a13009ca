// SPDX-License-Identifier: GPL-2.0-only

#include "innet-profile.h"

#include "innet-text-file.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <map>
#include <unistd.h>

namespace ns3::innet
{

namespace
{

constexpr int PROFILE_FORMAT = 1;
constexpr uint64_t MAX_PROFILE_BYTES = uint64_t{1} << 20;

/// The files of profiles/, which the build turns into string literals.
const std::map<std::string, const char*>&
GetBuiltIn()
{
    static const std::map<std::string, const char*> profiles = {
#include "innet-profiles.inc"
    };
    return profiles;
}

} // namespace

std::string
ReadProfileText(const std::string& nameOrPath)
{
    const auto found = GetBuiltIn().find(nameOrPath);
    return found != GetBuiltIn().end() ? found->second
                                       : ReadTextFile(nameOrPath, MAX_PROFILE_BYTES);
}

Document
LoadProfile(const std::string& nameOrPath, const std::string& kind)
{
    if (GetBuiltIn().count(nameOrPath) == 0 && access(nameOrPath.c_str(), F_OK) != 0)
    {
        const std::vector<std::string> names = ListProfiles(kind);
        throw InputError(Concat(Quote(nameOrPath),
                                " is neither a file nor a built-in profile (",
                                Join(names, ", "),
                                ")",
                                Suggest(nameOrPath, names)));
    }
    Document profile = ParseToml(ReadProfileText(nameOrPath), nameOrPath);
    profile.RequireFormat(PROFILE_FORMAT);
    const Document& actual = profile.At("kind");
    if (actual.AsText() != kind)
    {
        actual.Fail(Concat("this profile is for ", Quote(actual.AsText()), ", not ", Quote(kind)));
    }
    return profile;
}

std::vector<std::string>
ListProfiles(const std::string& kind)
{
    std::vector<std::string> names;
    for (const auto& [name, text] : GetBuiltIn())
    {
        if (ParseToml(text, name).At("kind").AsText() == kind)
        {
            names.push_back(name);
        }
    }
    return names;
}

} // namespace ns3::innet
