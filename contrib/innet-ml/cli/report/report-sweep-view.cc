// SPDX-License-Identifier: GPL-2.0-only

#include "report-sweep-view.h"

#include "report-axis.h"
#include "report-sweep-charts.h"

#include "ns3/innet-error.h"
#include "ns3/innet-flags.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <cmath>

namespace ns3::innet::report
{

namespace
{

/// One value of a swept flag.
struct Setting
{
    const Factor* factor;
    std::size_t value;

    std::string GetName() const
    {
        return factor->name + "=" + factor->values[value];
    }
};

Setting
FindBaseline(const Summary& summary, const std::string& text)
{
    std::vector<Setting> found;
    std::vector<std::string> swept;
    for (const Factor& factor : summary.factors)
    {
        swept.push_back(factor.name + "=" + Join(factor.values, ","));
        for (std::size_t i = 0; i < factor.values.size(); ++i)
        {
            const Setting setting{&factor, i};
            if (setting.GetName() == text || factor.values[i] == text)
            {
                found.push_back(setting);
            }
        }
    }
    if (found.empty())
    {
        throw InputError(Concat("--baseline: ",
                                Quote(text),
                                " is not among what was swept: ",
                                swept.empty() ? "nothing" : Join(swept, " ")));
    }
    if (found.size() > 1)
    {
        throw InputError(Concat("--baseline: ",
                                Quote(text),
                                " may be ",
                                Quote(found[0].GetName()),
                                " or ",
                                Quote(found[1].GetName()),
                                "; name the flag too"));
    }
    return found[0];
}

Metric
CompareWith(const Metric& metric, const Setting& baseline)
{
    const Axis axis = MakeAxis(metric.name);
    const bool isRate = EndsWith(metric.name, "_per_s") || EndsWith(axis.unit, "b/s");
    const bool isTime = !isRate && EndsWith(axis.unit, "s") && axis.unit != "bytes";
    const std::string what = MakeAxis(metric.name, metric.label).label;
    Metric ratio{metric.name + (isRate || isTime ? "_speed_up" : "_ratio"),
                 (isRate || isTime ? "Speed-up over " : "Ratio to ") + baseline.GetName(),
                 {},
                 {},
                 what};
    const Factor& factor = *baseline.factor;
    for (std::size_t point = 0; point < metric.means.size(); ++point)
    {
        const std::size_t own = point / factor.stride % factor.values.size();
        const std::size_t base = point - own * factor.stride + baseline.value * factor.stride;
        const std::size_t above = isTime ? base : point;
        const std::size_t below = isTime ? point : base;
        const double value = metric.means[above] / metric.means[below];
        // To first order, and as if the two means were independent.
        const double margin = std::hypot(metric.margins[above], value * metric.margins[below]) /
                              std::fabs(metric.means[below]);
        ratio.means.push_back(std::isfinite(value) ? value : NAN);
        ratio.margins.push_back(point == base ? NAN : margin);
    }
    return ratio;
}

} // namespace

void
SweepView::AddFlags(Flags& flags)
{
    flags.Add("x", "A sweep's flag that goes across", x);
    flags.Add("y", "A sweep's metrics to draw, as a,b; by default its headlines", y);
    flags.Add("panels", "A sweep's flags, as a,b, that get a figure for each value", panels);
    flags.AddChoice("style", "How a sweep is drawn", style, {"auto", "lines", "bars"});
    flags.Add("baseline", "Show speed-up over this setting, such as algorithm=ring", baseline);
}

std::vector<std::string>
SweepView::ListWords() const
{
    std::vector<std::string> words;
    for (const auto& [name, value] : {std::pair{"--x=", x},
                                      {"--y=", y},
                                      {"--panels=", panels},
                                      {"--style=", style == "auto" ? "" : style},
                                      {"--baseline=", baseline}})
    {
        if (!value.empty())
        {
            words.push_back(name + value);
        }
    }
    return words;
}

std::vector<std::string>
SplitNames(const std::string& list)
{
    std::vector<std::string> names;
    for (const std::string& piece : Split(list, ','))
    {
        const std::string name(Trim(piece));
        if (!name.empty() && std::find(names.begin(), names.end(), name) == names.end())
        {
            names.push_back(name);
        }
    }
    return names;
}

std::size_t
FindFactor(const Summary& summary, const std::string& flag, const std::string& name)
{
    std::vector<std::string> names;
    for (const Factor& factor : summary.factors)
    {
        if (factor.name == name)
        {
            return names.size();
        }
        names.push_back(factor.name);
    }
    throw InputError(Concat(flag,
                            ": ",
                            Quote(name),
                            " was not swept; this sweep has ",
                            names.empty() ? "one point" : Join(names, ", ")));
}

void
AddSpeedUps(Summary& summary, const std::string& baseline)
{
    const Setting setting = FindBaseline(summary, baseline);
    std::vector<Metric> ratios;
    for (const Metric& metric : summary.metrics)
    {
        const Metric ratio = CompareWith(metric, setting);
        if (!std::all_of(ratio.means.begin(), ratio.means.end(), [](double mean) {
                return std::isnan(mean);
            }))
        {
            ratios.push_back(ratio);
        }
    }
    if (ratios.empty())
    {
        throw InputError("--baseline: " + Quote(baseline) + " has no result to compare with");
    }
    summary.metrics.insert(summary.metrics.begin(), ratios.begin(), ratios.end());
}

} // namespace ns3::innet::report
