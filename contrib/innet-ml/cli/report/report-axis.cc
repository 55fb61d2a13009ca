// SPDX-License-Identifier: GPL-2.0-only

#include "report-axis.h"

#include "ns3/innet-text.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace ns3::innet::report
{

namespace
{

constexpr std::size_t MAX_LABEL_BYTES = 64;

std::string
FormatPowerOfTen(int exponent)
{
    constexpr std::array<const char*, 10> RAISED =
        {"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
    std::string text = "10";
    for (const char c : std::to_string(exponent))
    {
        text += c == '-' ? "⁻" : RAISED[c - '0'];
    }
    return text;
}

} // namespace

Axis
MakeAxis(const std::string& name, const std::string& label)
{
    // A suffix comes before any other that it ends with.
    static const std::vector<std::pair<std::string, std::string>> units = {{"_gb_per_s", "GB/s"},
                                                                           {"_per_s", "per second"},
                                                                           {"_ns", "ns"},
                                                                           {"_us", "µs"},
                                                                           {"_ms", "ms"},
                                                                           {"_s", "s"},
                                                                           {"_mhz", "MHz"},
                                                                           {"_bytes", "bytes"},
                                                                           {"_bps", "b/s"},
                                                                           {"_mbps", "Mb/s"},
                                                                           {"_gbps", "Gb/s"}};
    Axis axis;
    axis.label = name;
    for (const auto& [suffix, unit] : units)
    {
        if (axis.unit.empty() && EndsWith(name, suffix))
        {
            axis.label.resize(name.size() - suffix.size());
            axis.unit = unit;
        }
    }
    std::replace(axis.label.begin(), axis.label.end(), '_', ' ');
    if (axis.label.size() > 1 && axis.label[0] >= 'a' && axis.label[0] <= 'z')
    {
        axis.label[0] -= 'a' - 'A';
    }
    if (!label.empty())
    {
        // A label may have the unit already: "Latency (us)", "Elements a second".
        const std::string bracket = " (" + name.substr(name.rfind('_') + 1) + ")";
        const bool bracketed = !axis.unit.empty() && EndsWith(ToLower(label), bracket);
        axis.label = label.substr(0, label.size() - (bracketed ? bracket.size() : 0));
        axis.unit = axis.unit == "per second" && EndsWith(label, " second") ? "" : axis.unit;
    }
    return axis;
}

std::string
FormatLabel(const Axis& axis)
{
    return axis.unit.empty() ? axis.label : axis.label + " (" + axis.unit + ")";
}

std::string
QuoteForGnuplot(const std::string& text)
{
    std::string out = "'";
    for (const char c : text)
    {
        const auto byte = static_cast<unsigned char>(c);
        if (out.size() > MAX_LABEL_BYTES && (byte & 0xC0) != 0x80)
        {
            return out + "…'";
        }
        // An invisible joiner breaks up "&#x", which the SVG driver would pass on as markup, and
        // runs of three quotes, in which gnuplot would see the literal's end.
        out += (c == '#' && out.back() == '&') || (c == '\'' && out.back() == c) ? "\u2060" : "";
        out.append(c == '\'' ? 2 : 1, byte < ' ' ? ' ' : c);
    }
    return out + "'";
}

FittedAxis::FittedAxis(std::string name, Axis axis, double least, double most)
    : m_name(std::move(name)),
      m_axis(std::move(axis)),
      m_least(least),
      m_most(most)
{
    ChooseUnit();
    ChooseEnds();
}

std::string
FittedAxis::Column(int column) const
{
    return m_divisor == 1 ? Concat(column) : Concat("($", column, '/', m_divisor, ')');
}

double
FittedAxis::Place(double value) const
{
    return value / m_divisor;
}

std::string
FittedAxis::FormatSettings() const
{
    std::string out = Concat("set ", m_name, "label ", QuoteForGnuplot(FormatLabel(m_axis)));
    out += m_axis.log ? "\nset logscale " + m_name : "";
    out += Concat("\nset ", m_name, "range [", Place(m_least), ':', Place(m_most), "]\n");
    std::vector<std::string> ticks;
    std::size_t length = 0;
    for (const auto& [text, position] : ListTicks())
    {
        // A tick's text is a format to gnuplot.
        const std::string literal = Join(Split(QuoteForGnuplot(text), '%'), "%%");
        ticks.push_back(Concat(literal, ' ', Place(position)));
        length = std::max(length, text.size());
    }
    if (!ticks.empty())
    {
        const bool crowded = m_name == "x" && ticks.size() * (length + 1) > 62;
        const char* turn = crowded ? "rotate by 35 right " : "";
        out += Concat("set ", m_name, "tics ", turn, '(', Join(ticks, ", "), ")\n");
    }
    return out;
}

void
FittedAxis::ChooseUnit()
{
    const double size = std::max(std::fabs(m_least), std::fabs(m_most));
    if (m_axis.ticks.empty() && !m_axis.log && m_axis.unit == "µs" && size < 0.5)
    {
        m_divisor = 1e-3;
        m_axis.unit = "ns";
    }
    if (!m_axis.ticks.empty() || m_axis.log || size < 1e4 || size > 1e15)
    {
        return;
    }
    const int thousands = static_cast<int>(std::log10(size)) / 3;
    if (m_axis.unit == "µs")
    {
        m_divisor = thousands == 1 ? 1e3 : 1e6;
        m_axis.unit = thousands == 1 ? "ms" : "s";
        return;
    }
    m_divisor = std::pow(1e3, std::min(thousands, 4));
    const std::string power = FormatPowerOfTen(3 * std::min(thousands, 4));
    m_axis.unit = m_axis.unit.empty() ? "×" + power : power + " " + m_axis.unit;
}

void
FittedAxis::ChooseEnds()
{
    const double least = m_axis.start ? std::min(*m_axis.start, m_least) : m_least;
    if (m_axis.log)
    {
        const double room = std::max(std::pow(m_most / least, 0.04), 1.02);
        m_least = least / room;
        m_most *= room;
    }
    else
    {
        const double size = std::fabs(m_most);
        const double span = m_most - least > size * 1e-4 ? m_most - least : size;
        const double room = span > 0 ? span * 0.05 : 1;
        m_least = least >= 0 ? std::max(least - room, 0.0) : least - room;
        m_most += room;
    }
    m_least = m_axis.start && (m_axis.end || *m_axis.start == least) ? *m_axis.start : m_least;
    m_most = m_axis.end.value_or(m_most);
}

/// gnuplot marks only powers of ten on a logarithmic axis, which may leave it without any.
std::vector<std::pair<std::string, double>>
FittedAxis::ListTicks() const
{
    auto ticks = m_axis.ticks;
    if (!ticks.empty() || !m_axis.log)
    {
        return ticks;
    }
    const double decades = std::log10(m_most / m_least);
    const bool plain = m_least >= 1e-4 && m_most < 1e6;
    const int stride = 1 + static_cast<int>(decades / 8);
    for (int e = std::floor(std::log10(m_least)); std::pow(10, e) <= m_most; e += stride)
    {
        for (const int digit : {1, 2, 3, 4, 5, 6, 8})
        {
            const double at = digit * std::pow(10, e);
            const bool wanted = digit == 1 || decades < 1 || (decades < 3 && 10 % digit == 0);
            if (wanted && at >= m_least && at <= m_most)
            {
                const std::string power =
                    (digit == 1 ? "" : Concat(digit, "×")) + FormatPowerOfTen(e);
                ticks.emplace_back(plain ? FormatRounded(at) : power, at);
            }
        }
    }
    if (ticks.size() < 2)
    {
        ticks = {{FormatRounded(m_least), m_least}, {FormatRounded(m_most), m_most}};
    }
    return ticks;
}

} // namespace ns3::innet::report
