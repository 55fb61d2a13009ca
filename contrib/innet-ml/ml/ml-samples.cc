// SPDX-License-Identifier: GPL-2.0-only
#include "ml-samples.h"

#include "ns3/innet-columns.h"
#include "ns3/innet-error.h"
#include "ns3/innet-quantity.h"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

namespace ns3::innet::ml
{
namespace
{

constexpr double LARGEST_FEATURE = 1e30; // leaves room for sums and ranges in a double

struct Columns
{
    std::vector<size_t> features;
    std::optional<size_t> label;
    bool labelGuessed = false;  ///< The header does not say that the last column is the label.
    bool fieldsGuessed = false; ///< The header has other names than the model's fields.
};

/// @return the column of each field, "ttl" or "ipv4.ttl"; or none, if the header names no field
std::vector<size_t>
TakeFields(const CsvReader& csv, TableColumns& table, const std::vector<NamedFeature>& fields)
{
    std::vector<size_t> found;
    std::vector<std::string> missing;
    for (const NamedFeature& field : fields)
    {
        if (const auto column = table.Take(field.names))
        {
            found.push_back(*column);
        }
        else
        {
            missing.push_back(field.names.front());
        }
    }
    if (!found.empty() && !missing.empty())
    {
        csv.Fail("the header names some of the model's fields, but not " + Join(missing, ", ") +
                 "; name them all, or none to have the columns taken in order");
    }
    return found;
}

/// Sorts the columns out, with @p csv at the header. A table with none has @p count columns.
Columns
FindColumns(const CsvReader& csv, size_t count, const SampleShape& shape)
{
    const size_t features = shape.features;
    TableColumns table(csv);
    Columns columns;
    columns.features = TakeFields(csv, table, shape.named);
    const size_t unnamed = features - columns.features.size();
    columns.label = table.Take({"label", "class", "target", "species"});
    // Any of these may also be a feature, so they are looked for only among spare columns.
    if (table.GetRest().size() > unnamed)
    {
        table.TakeIndexes();
    }
    if (!columns.label && table.GetRest().size() > unnamed)
    {
        columns.label =
            table.Take({"category", "outcome", "class_name", "label_name", "target_name"});
    }
    if (table.GetRest().size() > unnamed + (columns.label ? 0 : 1))
    {
        table.TakeRemarks();
    }
    std::vector<size_t> rest = table.GetRest();
    if (csv.GetHeader().empty())
    {
        rest.resize(count);
        std::iota(rest.begin(), rest.end(), 0);
    }
    if (!columns.label && rest.size() == unnamed + 1)
    {
        columns.label = rest.back();
        columns.labelGuessed = !csv.GetHeader().empty() && csv.FindColumn("y") != rest.back();
        rest.pop_back();
    }
    if (unnamed > 0)
    {
        columns.features = rest;
        columns.fieldsGuessed = !shape.named.empty() && !csv.GetHeader().empty();
    }
    if (columns.features.size() != features)
    {
        csv.Fail(Concat("the model takes ",
                        features,
                        " features and an optional label, but there are ",
                        columns.features.size(),
                        columns.label ? " columns beside the label" : " columns"));
    }
    return columns;
}

/// Refuses a table whose first feature may as well be the label as the numbers in its last column.
void
CheckGuessedLabel(const CsvReader& header,
                  const Columns& columns,
                  const Samples& samples,
                  size_t classes)
{
    std::set<double> firsts;
    for (const std::vector<double>& row : samples.rows)
    {
        firsts.insert(row.front());
    }
    const bool whole = std::all_of(firsts.begin(), firsts.end(), [](double value) {
        return value == std::floor(value);
    });
    if (whole && firsts.size() <= classes && firsts.size() < samples.rows.size())
    {
        header.Fail(Concat("either ",
                           Quote(header.GetHeader()[columns.features.front()]),
                           " or ",
                           Quote(header.GetHeader()[*columns.label]),
                           " may be the label; call that column 'label'"));
    }
}

double
ReadFeature(const CsvReader& csv, size_t column, const SampleShape& shape, size_t feature)
{
    if (const unsigned width = shape.named.empty() ? 0 : shape.named[feature].width; width > 0)
    {
        return static_cast<double>(csv.GetInteger(column, 0, (int64_t{1} << width) - 1));
    }
    if (csv.GetText(column).empty() || std::isnan(csv.GetAnyReal(column)))
    {
        if (!shape.takesMissing)
        {
            csv.Fail(Concat("column ",
                            column + 1,
                            ": a number is missing, and the switch cannot know this model's "
                            "answer; fill it in"));
        }
        return NAN;
    }
    const double value = csv.GetReal(column);
    if (std::abs(value) > LARGEST_FEATURE)
    {
        csv.Fail(Concat(Quote(csv.GetText(column)), " is beyond ", LARGEST_FEATURE));
    }
    return value;
}

std::optional<double>
AsNumber(std::string label)
{
    std::replace(label.begin(), label.end(), ',', '.');
    const auto number = TryParseReal(label);
    return number && std::isfinite(*number) ? number : std::nullopt;
}

/// CIC-IDS2017's labels have a dash of Windows-1252, which each program decodes in its own way.
std::string
UnifyDashes(std::string label)
{
    boost::replace_all(label, "\xC2\x96", "\xE2\x80\x93");
    boost::replace_all(label, "\xEF\xBF\xBD", "\xE2\x80\x93");
    return label;
}

/// Finds each label among the model's @p classes, by its text or else by its value.
void
MatchLabels(const std::vector<std::string>& labels,
            const std::vector<std::string>& classes,
            Samples& samples)
{
    std::map<std::string, size_t> byText;
    std::map<double, size_t> byValue;
    for (size_t i = 0; i < classes.size(); ++i)
    {
        byText.emplace(classes[i], i);
        if (const auto number = AsNumber(classes[i]))
        {
            byValue.emplace(*number, i);
        }
    }
    // Where no class is called by a number, a number can only be a place in the list.
    const size_t places = byValue.empty() ? classes.size() : 0;
    for (size_t i = 0; i < places; ++i)
    {
        byValue.emplace(i, i);
    }
    for (const std::string& label : labels)
    {
        // Our tables put ' before text that a spreadsheet would run, and models train on them.
        auto named = byText.find(label);
        if (named == byText.end())
        {
            named = byText.find(StartsWith(label, "'") ? label.substr(1) : "'" + label);
        }
        if (named == byText.end() && !AsNumber(label))
        {
            named = std::find_if(byText.begin(), byText.end(), [&](const auto& known) {
                return UnifyDashes(known.first) == UnifyDashes(label);
            });
        }
        const auto valued = byValue.find(AsNumber(label).value_or(HUGE_VAL));
        if (named == byText.end() && valued == byValue.end())
        {
            throw InputError(samples.source,
                             samples.lines[samples.labels.size()],
                             Concat("label ",
                                    Quote(label),
                                    " is none of the model's classes, ",
                                    Quote(Join(classes, ", "))));
        }
        samples.labels.push_back(named != byText.end() ? named->second : valued->second);
    }
}

void
NumberLabels(std::vector<std::string> labels, size_t classes, Samples& samples)
{
    std::vector<std::pair<double, std::string>> keys; // numbers sort by value, words by letters
    bool numbered = true;
    for (std::string& label : labels)
    {
        const auto number = AsNumber(label);
        const bool isNumber = number.has_value();
        numbered = numbered && isNumber && *number >= 0 && *number < classes &&
                   *number == std::floor(*number);
        keys.emplace_back(isNumber ? *number : HUGE_VAL,
                          isNumber ? FormatReal(*number) : std::move(label));
    }
    const std::set<std::pair<double, std::string>> distinct(keys.begin(), keys.end());
    if (!numbered && distinct.size() != classes)
    {
        const auto odd = std::find_if(keys.begin(), keys.end(), [&](const auto& key) {
            return key.first < 0 || key.first >= classes || key.first != std::floor(key.first);
        });
        throw InputError(samples.source,
                         samples.lines[odd - keys.begin()],
                         Concat("label ",
                                Quote(odd->second),
                                ": labels are class numbers from 0 to ",
                                classes - 1,
                                ", or exactly ",
                                classes,
                                " other names, but the file has ",
                                distinct.size()));
    }
    for (const auto& key : keys)
    {
        samples.labels.push_back(numbered ? static_cast<size_t>(key.first)
                                          : std::distance(distinct.begin(), distinct.find(key)));
    }
    for (auto name = distinct.begin(); !numbered && name != distinct.end(); ++name)
    {
        samples.classNames.push_back(name->second);
    }
}

} // namespace

void
ResolveLabels(std::vector<std::string> labels, const SampleShape& shape, Samples& samples)
{
    if (shape.classNames.empty())
    {
        NumberLabels(std::move(labels), shape.classes, samples);
    }
    else
    {
        MatchLabels(labels, shape.classNames, samples);
    }
}

Samples
ReadSamples(const std::string& path, const SampleShape& shape)
{
    CsvReader csv(path, {}, CsvHeader::OPTIONAL);
    const CsvReader header = csv;
    if (!csv.Next())
    {
        throw InputError(path, 0, "holds no samples");
    }
    const size_t count = std::max(csv.GetHeader().size(), csv.GetSize());
    const Columns columns = FindColumns(csv.GetHeader().empty() ? csv : header, count, shape);
    Samples samples;
    samples.source = path;
    if (csv.GetHeader().empty() && count >= 3 && csv.GetText(0) == "0" && csv.GetText(1) == "1" &&
        csv.GetText(2) == "2" && csv.GetText(count - 1) == Concat(count - 1))
    {
        csv.Fail("this row may be a sample or pandas' names for the columns; begin with a row of "
                 "other names, such as a,b,label");
    }
    for (size_t i = 0; columns.fieldsGuessed && i < columns.features.size(); ++i)
    {
        samples.notice +=
            Concat(i == 0 ? path + " names no field, so its columns are taken in order: " : ", ",
                   Quote(csv.GetHeader()[columns.features[i]]),
                   " as ",
                   shape.named[i].names.back());
    }
    std::vector<std::string> labels;
    do
    {
        if (csv.GetHeader().empty() && csv.GetSize() != count)
        {
            csv.Fail(Concat("expected ", count, " cells, found ", csv.GetSize()));
        }
        std::vector<double>& row = samples.rows.emplace_back();
        for (const size_t column : columns.features)
        {
            row.push_back(ReadFeature(csv, column, shape, row.size()));
        }
        samples.lines.push_back(csv.GetLineNumber());
        if (columns.label)
        {
            if (labels.emplace_back(csv.GetText(*columns.label)).empty())
            {
                csv.Fail("the label is empty; give each sample one, or leave the column out");
            }
        }
    } while (csv.Next());
    if (columns.label && !csv.GetHeader().empty() &&
        std::count(labels.begin(), labels.end(), csv.GetHeader()[*columns.label]) > 0 &&
        columns.labelGuessed && !TryParseReal(csv.GetHeader()[*columns.label]))
    {
        header.Fail("this row has a label, so it is no header, but its features are not numbers");
    }
    if (columns.labelGuessed && TryParseReal(labels.front()) && shape.named.empty())
    {
        CheckGuessedLabel(header, columns, samples, shape.classes);
    }
    ResolveLabels(std::move(labels), shape, samples);
    return samples;
}

} // namespace ns3::innet::ml
