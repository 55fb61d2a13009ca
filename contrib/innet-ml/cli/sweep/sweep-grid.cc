// SPDX-License-Identifier: GPL-2.0-only

#include "sweep-grid.h"

#include "sweep-digest.h"
#include "sweep-values.h"

#include "ns3/innet-error.h"
#include "ns3/innet-flags.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <set>

namespace ns3::innet::sweep
{

namespace
{

using Words = std::vector<std::string>;

/// @return The catalogue's entry for a flag or an attribute.
const Document&
FindFlag(const Document& catalogue, const std::string& name)
{
    Words names = {"runs", "parallel", "run-timeout", "executor", "partition", "account"};
    for (const char* list : {"flags", "attributes"})
    {
        for (const Document& flag : catalogue.GetItems(list))
        {
            names.push_back(flag.At("name").AsText());
            if (names.back() != name)
            {
                continue;
            }
            if (flag.Get("transient", false).AsBool() && name != "config")
            {
                throw InputError("--" + name + " is for a single run, not for a sweep");
            }
            return flag;
        }
    }
    const std::string hint = SuggestFlag(name, names);
    throw InputError(
        Concat(catalogue.At("scenario").AsText(), " has no flag ", Quote("--" + name), hint));
}

Setting
ReadSetting(const Document& flag, const std::string& text)
{
    const ValueType type{flag.At("kind").AsText(), flag.GetTexts("choices")};
    Setting setting;
    setting.name = flag.At("name").AsText();
    setting.values = WithContext("--" + setting.name, [&] { return ExpandValues(type, text); });
    setting.input = type.kind == "input";
    if (flag.Has("default"))
    {
        setting.implied = Respell(type, flag.At("default").AsText());
    }
    for (const std::string& value : setting.values)
    {
        const std::optional<double> number = ToNumber(type, value);
        if (!number)
        {
            setting.numbers.clear();
            break;
        }
        setting.numbers.push_back(*number);
    }
    return setting;
}

/// @return The text of each flag by its name, in the order given.
Document
ReadFlags(const Document& catalogue, const Words& words)
{
    Document texts = Document::Map();
    for (std::size_t i = 0; i < words.size(); ++i)
    {
        const std::string& word = words[i];
        if (!StartsWith(word, "--"))
        {
            throw InputError("unexpected word " + Quote(word) + "; a flag is --name=a,b,c");
        }
        const std::size_t equals = word.find('=');
        const std::string name = word.substr(2, equals - 2);
        const Document& flag = FindFlag(catalogue, name);
        const std::string& kind = flag.At("kind").AsText();
        if (texts.Has(name))
        {
            throw InputError(Concat("--", name, " is given twice; a list is --", name, "=a,b"));
        }
        if (equals != std::string::npos)
        {
            texts.Set(name, word.substr(equals + 1));
        }
        else if (kind != "boolean" && i + 1 < words.size() && !StartsWith(words[i + 1], "--"))
        {
            texts.Set(name, words[++i]);
        }
        else if (const auto bare = GetBareValue(kind, flag.Get("default", "").AsText()))
        {
            texts.Set(name, *bare);
        }
        else
        {
            throw InputError(Concat(word, " needs a value: ", word, "=VALUE"));
        }
    }
    return texts;
}

Document
DescribeSettings(const std::vector<Setting>& settings)
{
    Document list = Document::List();
    for (const Setting& setting : settings)
    {
        list.Append(Document::Map({{"name", setting.name},
                                   {"values", Document::ListOf(setting.values)},
                                   {"numbers", Document::ListOf(setting.numbers)},
                                   {"implied", setting.implied ? *setting.implied : Document()},
                                   {"input", setting.input}}));
    }
    return list;
}

std::vector<Setting>
ReadSettings(const std::vector<Document>& items)
{
    std::vector<Setting> settings;
    for (const Document& item : items)
    {
        Setting& setting = settings.emplace_back();
        setting.name = item.At("name").AsText();
        setting.values = item.GetTexts("values");
        setting.input = item.At("input").AsBool();
        for (const Document& number : item.GetItems("numbers"))
        {
            setting.numbers.push_back(number.AsReal());
        }
        if (item.Has("implied"))
        {
            setting.implied = item.At("implied").AsText();
        }
        if (setting.values.empty())
        {
            item.Fail("expected at least one value");
        }
    }
    return settings;
}

} // namespace

Grid::Grid(const Document& catalogue, const Words& words, uint64_t runs)
    : m_scenario(catalogue.At("scenario").AsText())
{
    Document texts = ReadFlags(catalogue, words);
    texts.Set("RngRun", texts.Get("RngRun", "1"));
    // Even a flag's default overrides what a file or an attribute says.
    const auto& members = texts.GetMembers();
    const bool overrides = std::any_of(members.begin(), members.end(), [](const auto& member) {
        return member.first == "config" || StartsWith(member.first, "ns3::");
    });
    for (const auto& [name, text] : members)
    {
        Setting setting = ReadSetting(FindFlag(catalogue, name), text.AsText());
        if (overrides)
        {
            setting.implied.reset();
        }
        Add(std::move(setting), runs);
    }
    CheckSize();
}

Grid::Grid(const Document& description)
{
    description.RequireFormat(1);
    m_scenario = description.At("scenario").AsText();
    m_fixed = ReadSettings(description.GetItems("fixed"));
    m_swept = ReadSettings(description.GetItems("swept"));
    m_seeds = description.GetTexts("seeds");
    CheckSize();
}

void
Grid::Add(Setting setting, uint64_t runs)
{
    if (setting.name != "RngRun")
    {
        (setting.values.size() > 1 ? m_swept : m_fixed).push_back(std::move(setting));
        return;
    }
    if (setting.values.size() > 1 && runs > 1)
    {
        throw InputError("--runs and a list for --RngRun both choose the seeds; give one of them");
    }
    m_seeds = setting.values;
    const uint64_t first = WithContext("--RngRun", [this] { return ParseUnsigned(m_seeds[0]); });
    for (uint64_t i = 1; i < runs; ++i)
    {
        m_seeds.push_back(Concat(first + i));
    }
}

void
Grid::CheckSize() const
{
    auto runs = static_cast<double>(m_seeds.size());
    for (const Setting& setting : m_swept)
    {
        runs *= static_cast<double>(setting.values.size());
    }
    if (runs > MAX_RUNS)
    {
        throw InputError(Concat("the sweep has ", runs, " runs; the limit is ", MAX_RUNS));
    }
}

Document
Grid::Describe() const
{
    return Document::Map({{"format", 1},
                          {"scenario", m_scenario},
                          {"fixed", DescribeSettings(m_fixed)},
                          {"swept", DescribeSettings(m_swept)},
                          {"seeds", Document::ListOf(m_seeds)}});
}

const std::string&
Grid::GetScenario() const
{
    return m_scenario;
}

const std::vector<Setting>&
Grid::GetSwept() const
{
    return m_swept;
}

std::size_t
Grid::CountSeeds() const
{
    return m_seeds.size();
}

std::size_t
Grid::CountRuns() const
{
    std::size_t runs = m_seeds.size();
    for (const Setting& setting : m_swept)
    {
        runs *= setting.values.size();
    }
    return runs;
}

GridRun
Grid::GetRun(std::size_t index) const
{
    GridRun run;
    const auto set = [&run](const Setting& setting, const std::string& value) {
        if (value != setting.implied)
        {
            run.flags.push_back(Concat("--", setting.name, '=', value));
        }
        if (setting.input && !value.empty())
        {
            run.inputs.push_back(value);
        }
    };
    run.cells = {m_seeds[index % m_seeds.size()]};
    run.flags = {"--RngRun=" + run.cells[0]};
    index /= m_seeds.size();
    for (auto setting = m_swept.rbegin(); setting != m_swept.rend(); ++setting)
    {
        const std::string& value = setting->values[index % setting->values.size()];
        index /= setting->values.size();
        run.cells.insert(run.cells.begin(), value);
        set(*setting, value);
    }
    for (const Setting& setting : m_fixed)
    {
        set(setting, setting.values[0]);
    }
    std::sort(run.flags.begin(), run.flags.end());
    run.key = DigestText(Join(run.flags, std::string(1, '\0')));
    return run;
}

bool
Grid::Contains(const Grid& other) const
{
    if (other.m_scenario != m_scenario || other.CountRuns() > CountRuns())
    {
        return false;
    }
    std::set<std::string> wanted;
    for (std::size_t i = 0; i < other.CountRuns(); ++i)
    {
        wanted.insert(other.GetRun(i).key);
    }
    for (std::size_t i = 0; i < CountRuns() && !wanted.empty(); ++i)
    {
        wanted.erase(GetRun(i).key);
    }
    return wanted.empty();
}

} // namespace ns3::innet::sweep
