// SPDX-License-Identifier: GPL-2.0-only

#include "innet-settings.h"

#include "ns3/double.h"
#include "ns3/innet-clock.h"
#include "ns3/innet-columns.h"
#include "ns3/innet-error.h"
#include "ns3/object-base.h"

namespace ns3::innet
{

namespace
{

/// @return The key of @p values that stands for @p attribute: fraction-bits for FractionBits.
std::string
FindSettingKey(const Document& values, const std::string& attribute)
{
    for (const auto& member : values.GetMembers())
    {
        if (GetNameKey(member.first) == GetNameKey(attribute))
        {
            return member.first;
        }
    }
    throw InputError("would have no effect here");
}

/// @return An attribute's default in all its digits.
std::string
ToFlagText(const TypeId::AttributeInformation& info)
{
    if (const auto real = DynamicCast<const DoubleValue>(info.initialValue))
    {
        return Concat(real->Get());
    }
    const auto time = DynamicCast<const TimeValue>(info.initialValue);
    return time ? FormatDuration(ToPicoseconds(time->Get()))
                : info.initialValue->SerializeToString(info.checker);
}

/// Reads one setting of a Configured object.
struct SettingReader : EmptyAttributeAccessor
{
    bool HasGetter() const override
    {
        return true;
    }

    bool Get(const ObjectBase* object, AttributeValue& value) const override
    {
        const Document all = dynamic_cast<const Configured&>(*object).DescribeSettings();
        return value.DeserializeFromString(all.At(FindSettingKey(all, name)).ToText(), nullptr);
    }

    std::string name; ///< Of its attribute.
};

} // namespace

void
AddSetting(TypeId type,
           const std::string& name,
           const std::string& help,
           const AttributeValue& usual,
           const Ptr<const AttributeChecker>& checker)
{
    const auto reader = Create<SettingReader>();
    reader->name = name;
    type.AddAttribute(name, help, TypeId::ATTR_GET, usual, reader, checker);
}

void
AdoptSettings(const TypeId& type,
              Flags& flags,
              const std::function<bool(const std::string&)>& isGiven)
{
    for (std::size_t i = 0; i < type.GetAttributeN(); ++i)
    {
        const TypeId::AttributeInformation info = type.GetAttribute(i);
        if (info.initialValue == info.originalInitialValue)
        {
            continue;
        }
        WithContext(type.GetAttributeFullName(i), [&] {
            const std::string name = FindSettingKey(flags.GetValues(), info.name);
            // A copy sets the same variable, and the summary still says which flags were given.
            Flag flag = *flags.Find(name);
            const std::string before = flag.GetValue().ToText();
            const std::string text = ToFlagText(info);
            flag.Set(text == "0" && before == "auto" ? before : text);
            if ((isGiven ? isGiven(name) : flags.IsGiven(name)) && before != "auto" &&
                before != flag.GetValue().ToText())
            {
                throw InputError(Concat("disagrees with --", name, '=', before, "; give only one"));
            }
        });
    }
}

} // namespace ns3::innet
