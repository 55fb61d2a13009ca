// SPDX-License-Identifier: GPL-2.0-only

#include "innet-attribute-flags.h"

#include "ns3/config.h"
#include "ns3/global-value.h"
#include "ns3/innet-clock.h"
#include "ns3/innet-error.h"
#include "ns3/innet-text.h"
#include "ns3/string.h"
#include "ns3/type-id.h"

#include <map>

namespace ns3::innet
{

namespace
{

FlagKind
GetKind(const AttributeChecker& checker)
{
    static const std::map<std::string, FlagKind> kinds = {{"ns3::BooleanValue", FlagKind::BOOLEAN},
                                                          {"ns3::IntegerValue", FlagKind::INTEGER},
                                                          {"ns3::UintegerValue", FlagKind::INTEGER},
                                                          {"ns3::DoubleValue", FlagKind::REAL},
                                                          {"ns3::DataRateValue", FlagKind::RATE},
                                                          {"ns3::TimeValue", FlagKind::DURATION}};
    const auto found = kinds.find(checker.GetValueTypeName());
    return found != kinds.end() ? found->second : FlagKind::TEXT;
}

/// Calls @p visit with the name and the checker of each attribute and global value.
void
ForEachAttribute(const std::function<void(const std::string&, const AttributeChecker&)>& visit)
{
    for (uint16_t i = 0; i < TypeId::GetRegisteredN(); ++i)
    {
        const TypeId type = TypeId::GetRegistered(i);
        for (std::size_t j = 0; j < type.GetAttributeN(); ++j)
        {
            visit(type.GetAttributeFullName(j), *type.GetAttribute(j).checker);
        }
    }
    for (auto global = GlobalValue::Begin(); global != GlobalValue::End(); ++global)
    {
        visit((*global)->GetName(), *(*global)->GetChecker());
    }
}

/// @return @p text in a form that ns-3 reads as the user means it.
std::string
Respell(FlagKind kind, const std::string& text)
{
    switch (kind)
    {
    case FlagKind::BOOLEAN:
        return Concat(ParseBool(text));
    case FlagKind::INTEGER:
        if (!text.empty() && text.back() == 'B')
        {
            return Concat(ParseBytes(text));
        }
        return StartsWith(text, "-") ? Concat(ParseInteger(text)) : Concat(ParseUnsigned(text));
    case FlagKind::REAL:
        return Concat(ParseReal(text));
    case FlagKind::RATE:
        return Concat(ParseRate(text), "bps");
    case FlagKind::DURATION:
        return Concat(ParseDuration(text), "ps");
    default:
        return text;
    }
}

} // namespace

std::vector<std::pair<std::string, FlagKind>>
ListAttributeFlags()
{
    std::vector<std::pair<std::string, FlagKind>> flags;
    ForEachAttribute([&flags](const std::string& name, const AttributeChecker& checker) {
        flags.emplace_back(name, GetKind(checker));
    });
    return flags;
}

bool
SetAttributeFlag(const std::string& name, const std::string& text)
{
    bool found = false;
    ForEachAttribute([&](const std::string& candidate, const AttributeChecker& checker) {
        if (candidate != name)
        {
            return;
        }
        found = true;
        WithContext("--" + name, [&] {
            const StringValue value(Respell(GetKind(checker), text));
            const std::string type = checker.GetUnderlyingTypeInformation();
            if ((StartsWith(type, "uint") && StartsWith(value.Get(), "-")) ||
                (!Config::SetDefaultFailSafe(name, value) &&
                 !Config::SetGlobalFailSafe(name, value)))
            {
                throw InputError(Quote(text) + " is not a valid " + type);
            }
        });
    });
    return found;
}

} // namespace ns3::innet
