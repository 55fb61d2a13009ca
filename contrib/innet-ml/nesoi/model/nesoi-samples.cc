// SPDX-License-Identifier: GPL-2.0-only
#include "nesoi-samples.h"

#include "ns3/innet-csv.h"
#include "ns3/innet-error.h"
#include "ns3/innet-quantity.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

namespace ns3::innet::nesoi
{
namespace
{

constexpr double LARGEST_FEATURE = 1e30; // leaves room for sums and ranges in a double

struct Columns
{
    std::vector<size_t> features;
    std::optional<size_t> label;
    size_t count = 0;
};

/// @return the column of each field, if the header row names them all: "ttl" or "ipv4.ttl"
std::vector<size_t>
FindFields(const CsvReader& csv, const std::vector<FieldRef>& fields)
{
    std::vector<size_t> found;
    for (const FieldRef& field : fields)
    {
        auto column = csv.FindColumn(field.header + "." + field.field);
        column = column ? column : csv.FindColumn(field.field);
        if (!column || std::count(found.begin(), found.end(), *column) != 0)
        {
            return {};
        }
        found.push_back(*column);
    }
    return found;
}

/// Sorts the columns out, with @p csv at the first row.
Columns
FindColumns(const CsvReader& csv, const NeuralNetwork& network)
{
    const size_t features = network.layers.front().size;
    Columns columns;
    const std::vector<std::string>& header = csv.GetHeader();
    columns.count = std::max(header.size(), csv.GetSize());
    columns.label = csv.FindColumn("label");
    const auto id = csv.FindColumn("id");
    for (size_t column = 0; column < columns.count; ++column)
    {
        // pandas writes its index as a first column with no name.
        const bool isIndex = column == id || (column == 0 && !header.empty() && header[0].empty());
        if (column != columns.label &&
            !(isIndex && columns.count > features + (columns.label ? 1 : 0)))
        {
            columns.features.push_back(column);
        }
    }
    const std::vector<size_t> named = FindFields(csv, network.features);
    if (!named.empty())
    {
        const size_t last = columns.features.empty() ? named.front() : columns.features.back();
        const bool lastIsLabel = columns.features.size() == features + 1 &&
                                 std::count(named.begin(), named.end(), last) == 0;
        columns.label = !columns.label && lastIsLabel ? last : columns.label;
        columns.features = named;
    }
    if (!columns.label && columns.features.size() == features + 1)
    {
        columns.label = columns.features.back();
        columns.features.pop_back();
    }
    if (columns.features.size() != features)
    {
        csv.Fail(Concat("the network takes ",
                        features,
                        " features and an optional label, but there are ",
                        columns.count,
                        " columns"));
    }
    return columns;
}

double
ReadFeature(const CsvReader& csv, size_t column, const FieldRef* field)
{
    if (field != nullptr)
    {
        return static_cast<double>(csv.GetInteger(column, 0, (int64_t{1} << field->width) - 1));
    }
    const double value = csv.GetReal(column);
    if (std::abs(value) > LARGEST_FEATURE)
    {
        csv.Fail(Concat(Quote(csv.GetText(column)), " is beyond ", LARGEST_FEATURE));
    }
    return value;
}

void
NumberLabels(std::vector<std::string> labels, size_t classes, Samples& samples)
{
    std::vector<std::pair<double, std::string>> keys; // numbers sort by value, words by letters
    bool numbered = true;
    for (std::string& label : labels)
    {
        std::string text = label;
        std::replace(text.begin(), text.end(), ',', '.');
        const auto number = TryParseReal(text);
        const bool isNumber = number && std::isfinite(*number);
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

size_t
CountClasses(const NeuralNetwork& network)
{
    return std::max<size_t>(network.layers.back().size, 2);
}

Samples
ReadSamples(const std::string& path, const NeuralNetwork& network)
{
    CsvReader csv(path, {}, CsvHeader::OPTIONAL);
    if (!csv.Next())
    {
        throw InputError(path, 0, "holds no samples");
    }
    const Columns columns = FindColumns(csv, network);
    Samples samples;
    samples.source = path;
    std::vector<std::string> labels;
    do
    {
        if (csv.GetSize() != columns.count)
        {
            csv.Fail(Concat("expected ", columns.count, " cells, found ", csv.GetSize()));
        }
        std::vector<double>& row = samples.rows.emplace_back();
        for (const size_t column : columns.features)
        {
            row.push_back(
                ReadFeature(csv,
                            column,
                            network.features.empty() ? nullptr : &network.features[row.size()]));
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
    NumberLabels(std::move(labels), CountClasses(network), samples);
    return samples;
}

Samples
MakeRandomSamples(const NeuralNetwork& network, size_t count, std::mt19937_64& random)
{
    Samples samples;
    samples.source = "random samples";
    samples.lines.resize(count);
    samples.rows.resize(count);
    for (std::vector<double>& row : samples.rows)
    {
        for (size_t i = 0; i < network.layers.front().size; ++i)
        {
            const unsigned bits =
                network.features.empty() ? 8 : std::min(network.features[i].width, 8U);
            row.push_back(static_cast<double>(random() >> (64 - bits)));
        }
    }
    return samples;
}

} // namespace ns3::innet::nesoi
