// SPDX-License-Identifier: GPL-2.0-only

#include "innet-run-results.h"

#include "ns3/innet-text.h"

#include <array>
#include <cmath>

namespace ns3::innet
{

void
RunResults::SetMetric(const std::string& name, const Document& number)
{
    const auto value = TryParseReal(number.ToText());
    if (value && std::isfinite(*value))
    {
        m_metrics.Set(name, number);
    }
}

void
RunResults::SetHeadline(const std::string& name, const Document& number, const std::string& label)
{
    SetMetric(name, number);
    if (m_metrics.Has(name))
    {
        m_headlines.Set(name, label);
    }
}

void
RunResults::AddFinding(const std::string& label, const std::string& text)
{
    m_findings.Set(label, text);
}

void
RunResults::AddUse(const std::string& resource, double used, double limit)
{
    m_uses.Append(Document::Map({{"resource", resource}, {"used", used}, {"limit", limit}}));
}

void
RunResults::SetBreakdown(const std::string& subject,
                         const std::vector<std::pair<std::string, double>>& partsUs)
{
    Document parts = Document::Map();
    for (const auto& [name, microseconds] : partsUs)
    {
        parts.Set(name, microseconds);
    }
    m_breakdown = Document::Map({{"subject", subject}, {"parts_us", parts}});
}

void
RunResults::AddPlot(const Plot& plot)
{
    constexpr std::array<const char*, 5> STYLES = {"lines", "steps", "points", "bars", "grid"};
    m_plots.Append(Document::Map({{"title", plot.title},
                                  {"table", plot.table},
                                  {"x", plot.x},
                                  {"y", Document::ListOf(plot.y)},
                                  {"style", STYLES[static_cast<std::size_t>(plot.style)]},
                                  {"log_x", plot.logX},
                                  {"log_y", plot.logY}}));
}

const Document&
RunResults::GetMetrics() const
{
    return m_metrics;
}

Document
RunResults::DescribeReport() const
{
    return Document::Map({{"format", 1},
                          {"headlines", m_headlines},
                          {"findings", m_findings},
                          {"uses", m_uses},
                          {"breakdown", m_breakdown},
                          {"plots", m_plots}});
}

std::string
RunResults::FormatTable() const
{
    std::vector<std::vector<std::string>> rows;
    for (const auto& [name, label] : m_headlines.GetMembers())
    {
        rows.push_back({label.AsText(), FormatRounded(m_metrics.At(name).AsReal()), name});
    }
    for (const auto& [label, text] : m_findings.GetMembers())
    {
        rows.push_back({label, text.AsText()});
    }
    return FormatColumns(rows);
}

} // namespace ns3::innet
