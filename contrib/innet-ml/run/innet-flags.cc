// SPDX-License-Identifier: GPL-2.0-only

#include "innet-flags.h"

#include "ns3/data-rate.h"
#include "ns3/innet-clock.h"
#include "ns3/innet-error.h"
#include "ns3/innet-read-log.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <array>
#include <set>

namespace ns3::innet
{

namespace
{

/// Turns a value in base units into what users write.
Document
Present(FlagKind kind, const Document& value)
{
    if (value.IsNull())
    {
        return "auto";
    }
    switch (kind)
    {
    case FlagKind::BYTES:
        return FormatBytes(value.AsUnsigned());
    case FlagKind::RATE:
        return FormatRate(value.AsUnsigned());
    case FlagKind::DURATION:
        return FormatDuration(value.AsInteger());
    default:
        return value;
    }
}

Document
ParseValue(FlagKind kind, const std::string& text)
{
    switch (kind)
    {
    case FlagKind::BOOLEAN:
        return ParseBool(text);
    case FlagKind::INTEGER:
        return StartsWith(Trim(text), "-") ? Document(ParseInteger(text)) : ParseUnsigned(text);
    case FlagKind::REAL:
        return ParseReal(text);
    case FlagKind::BYTES:
        return ParseBytes(text);
    case FlagKind::RATE:
        return ParseRate(text);
    case FlagKind::DURATION:
        return ParseDuration(text);
    default:
        return text;
    }
}

void
CheckBounds(FlagKind kind, const std::string& text, double value, double least, double most)
{
    if (value >= least && value <= most)
    {
        return;
    }
    const auto show = [kind](double bound) { return Present(kind, bound).ToText(); };
    throw InputError(Quote(text) + (most == std::numeric_limits<double>::max()
                                        ? " is less than " + show(least)
                                        : " is not between " + show(least) + " and " + show(most)));
}

} // namespace

std::string
ToString(FlagKind kind)
{
    constexpr std::array<const char*, 9> NAMES =
        {"boolean", "integer", "real", "bytes", "rate", "duration", "choice", "text", "input"};
    return NAMES[static_cast<std::size_t>(kind)];
}

std::string
FindChoice(const std::string& text, const std::vector<std::string>& choices)
{
    const auto number = TryParseReal(text);
    for (const std::string& choice : choices)
    {
        if (ToLower(choice) == ToLower(text) || (number && number == TryParseReal(choice)))
        {
            return choice;
        }
    }
    throw InputError(Quote(text) + " is not one of " + Join(choices, ", ") +
                     (number ? "" : Suggest(text, choices)));
}

std::optional<std::string>
GetBareValue(const std::string& kind, const std::string& byDefault)
{
    if (kind == ToString(FlagKind::BOOLEAN))
    {
        return "true";
    }
    // A list of things to turn on reads like a Boolean.
    const bool isList = kind == ToString(FlagKind::TEXT) && byDefault == "none";
    return isList ? std::optional<std::string>("all") : std::nullopt;
}

Flag&
Flag::Range(double least, double most)
{
    m_least = least;
    m_most = most;
    return *this;
}

Flag&
Flag::AtLeast(double least)
{
    m_least = least;
    return *this;
}

Flag&
Flag::Transient()
{
    m_transient = true;
    return *this;
}

FlagKind
Flag::GetKind() const
{
    return m_kind;
}

Document
Flag::GetValue() const
{
    return Present(m_kind, m_load());
}

void
Flag::Set(const std::string& text)
{
    WithContext("--" + m_name, [&] {
        Document value;
        if (m_kind == FlagKind::CHOICE)
        {
            value = FindChoice(text, m_choices);
        }
        else if (!m_mayBeAuto || ToLower(text) != "auto")
        {
            value = ParseValue(m_kind, text);
        }
        if (value.IsNumber())
        {
            CheckBounds(m_kind, text, value.AsReal(), m_least, m_most);
        }
        m_store(value);
    });
    if (m_kind == FlagKind::INPUT)
    {
        DescribeInput(text, Concat("--", m_name, " takes: ", m_help));
    }
    m_given = true;
    m_changed = GetValue().ToText() != m_default;
}

Document
Flags::Pack(const Time& value)
{
    return ToPicoseconds(value);
}

Document
Flags::Pack(const DataRate& value)
{
    return value.GetBitRate();
}

void
Flags::Unpack(const Document& value, Time& variable)
{
    variable = FromPicoseconds(value.AsInteger());
}

void
Flags::Unpack(const Document& value, DataRate& variable)
{
    variable = DataRate(value.AsUnsigned());
}

Flag&
Flags::Declare(const std::string& name,
               const std::string& help,
               FlagKind kind,
               Load load,
               Store store)
{
    if (Find(name) != nullptr)
    {
        throw InputError("the program declares the flag --" + name + " twice");
    }
    Flag& flag = m_flags.emplace_back();
    flag.m_name = name;
    flag.m_help = help;
    flag.m_kind = kind;
    flag.m_load = std::move(load);
    flag.m_store = std::move(store);
    flag.m_default = flag.GetValue().ToText();
    return flag;
}

Flag&
Flags::AddProbability(const std::string& name, const std::string& help, double& variable)
{
    return Add(name, help, variable).Range(0, 1);
}

Flag&
Flags::AddInput(const std::string& name, const std::string& help, std::string& variable)
{
    return Bind(name, help, FlagKind::INPUT, variable);
}

Flag&
Flags::AddChoice(const std::string& name,
                 const std::string& help,
                 std::string& variable,
                 const std::vector<std::string>& choices)
{
    Flag& flag = Bind(name, help + ": " + Join(choices, "|"), FlagKind::CHOICE, variable);
    flag.m_choices = choices;
    return flag;
}

Flag&
Flags::AddEnumeration(const std::string& name,
                      const std::string& help,
                      const std::vector<std::string>& words,
                      const std::vector<int>& values,
                      const std::function<int()>& load,
                      const std::function<void(int)>& store)
{
    Flag& flag = Declare(
        name,
        help + ": " + Join(words, "|"),
        FlagKind::CHOICE,
        [=] { return words.at(std::find(values.begin(), values.end(), load()) - values.begin()); },
        [=](const Document& word) {
            store(values[std::find(words.begin(), words.end(), word.AsText()) - words.begin()]);
        });
    flag.m_choices = words;
    return flag;
}

Flag*
Flags::Find(const std::string& name)
{
    const auto found = std::find_if(m_flags.begin(), m_flags.end(), [&name](const Flag& flag) {
        return flag.m_name == name;
    });
    return found == m_flags.end() ? nullptr : &*found;
}

bool
Flags::IsGiven(const std::string& name) const
{
    return std::any_of(m_flags.begin(), m_flags.end(), [&name](const Flag& flag) {
        return flag.m_name == name && flag.m_given;
    });
}

bool
Flags::IsChanged(const std::string& name) const
{
    return std::any_of(m_flags.begin(), m_flags.end(), [&name](const Flag& flag) {
        return flag.m_name == name && flag.m_changed;
    });
}

std::vector<std::string>
Flags::ParseKnown(const std::vector<std::string>& words)
{
    std::vector<std::string> others;
    std::set<const Flag*> lists;
    for (std::size_t i = 0; i < words.size(); ++i)
    {
        const std::string& word = words[i];
        const std::size_t equals = word.find('=');
        Flag* flag = StartsWith(word, "--") ? Find(word.substr(2, equals - 2)) : nullptr;
        // These two add up when they are repeated, as a compiler's -I and -D do.
        const bool adds = flag != nullptr &&
                          (flag->m_name == "include" || flag->m_name == "define") &&
                          flag->m_kind == FlagKind::TEXT && !lists.insert(flag).second;
        const std::string before = adds ? flag->GetValue().AsText() + "," : "";
        if (flag == nullptr)
        {
            others.push_back(word);
        }
        else if (equals != std::string::npos)
        {
            flag->Set(before + word.substr(equals + 1));
        }
        else if (flag->m_kind != FlagKind::BOOLEAN && i + 1 < words.size() &&
                 !StartsWith(words[i + 1], "--"))
        {
            flag->Set(before + words[++i]);
        }
        else if (const auto bare = GetBareValue(ToString(flag->m_kind), flag->m_default))
        {
            flag->Set(*bare);
        }
        else
        {
            throw InputError(Concat(word, " needs a value: ", word, "=VALUE"));
        }
    }
    return others;
}

std::vector<std::string>
Flags::Parse(const std::vector<std::string>& words)
{
    std::vector<std::string> others = ParseKnown(words);
    for (const std::string& word : others)
    {
        if (word.size() > 1 && word[0] == '-')
        {
            RefuseUnknown(word);
        }
    }
    return others;
}

void
Flags::RefuseUnknown(const std::string& word, std::vector<std::string> others) const
{
    for (const Flag& flag : m_flags)
    {
        others.push_back(flag.m_name);
    }
    const std::string given = word.substr(0, word.find('='));
    const std::string name = given.substr(std::min(given.find_first_not_of('-'), given.size()));
    throw InputError("unknown flag " + Quote(given) + SuggestFlag(name, others));
}

std::string
Flags::FormatHelp() const
{
    std::vector<std::vector<std::string>> rows;
    for (const Flag& flag : m_flags)
    {
        rows.push_back({"--" + flag.m_name + ":", flag.m_help + " [" + flag.m_default + "]"});
    }
    return FormatColumns(rows, "    ");
}

Document
Flags::GetValues() const
{
    Document values = Document::Map();
    for (const Flag& flag : m_flags)
    {
        if (!flag.m_transient)
        {
            values.Set(flag.m_name, flag.GetValue());
        }
    }
    return values;
}

Document
Flags::Describe() const
{
    Document list = Document::List();
    for (const Flag& flag : m_flags)
    {
        list.Append(Document::Map({{"name", flag.m_name},
                                   {"kind", ToString(flag.m_kind)},
                                   {"help", flag.m_help},
                                   {"default", flag.m_default},
                                   {"choices", Document::ListOf(flag.m_choices)},
                                   {"transient", flag.m_transient}}));
    }
    return list;
}

} // namespace ns3::innet
