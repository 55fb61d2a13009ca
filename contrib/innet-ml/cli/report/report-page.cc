// SPDX-License-Identifier: GPL-2.0-only

#include "report-page.h"

#include "innet-version.inc"

#include "ns3/innet-disk.h"
#include "ns3/innet-file-record.h"
#include "ns3/innet-log.h"
#include "ns3/innet-process.h"
#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <filesystem>

namespace ns3::innet::report
{

namespace fs = std::filesystem;

namespace
{

constexpr const char* STYLE =
#include "report.css.inc"
    ;

constexpr const char* HEAD = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
)";

constexpr double DRAW_TIMEOUT_SECONDS = 60;

std::string
Escape(const std::string& text)
{
    std::string out;
    for (const char c : text)
    {
        out += c == '<' ? "&lt;" : c == '>' ? "&gt;" : c == '&' ? "&amp;" : std::string(1, c);
    }
    return out;
}

/// @param opening A tag's name and attributes.
std::string
Wrap(const std::string& opening, const std::string& html)
{
    return Concat('<', opening, '>', html, "</", opening.substr(0, opening.find(' ')), '>');
}

/// @return gnuplot's SVG for use inside a page, where its ids must differ from other figures'.
std::string
Inline(const std::string& svg, const std::string& name)
{
    std::string out;
    for (std::size_t at = svg.find("<svg"); at < svg.size();)
    {
        const std::size_t close = std::min(svg.find('>', at), svg.size() - 1) + 1;
        const std::size_t next = std::min(svg.find('<', close), svg.size());
        std::string tag = svg.substr(at, close - at);
        for (const std::string_view start : {" id=\"", " id='", "href='#", "url(#"})
        {
            if (const std::size_t found = tag.find(start); found != std::string::npos)
            {
                tag.insert(found + start.size(), name + "-");
            }
        }
        // A title would show gnuplot's own names for things as tooltips.
        if (!EndsWith(tag, "title>") && !EndsWith(tag, "desc>"))
        {
            out += tag + svg.substr(close, next - close);
        }
        at = next;
    }
    return out;
}

std::string
FormatMeter(double share)
{
    if (std::isnan(share))
    {
        return "";
    }
    const std::string width = Concat(std::ceil(100 * std::clamp(share, 0.0, 1.0)));
    const char* kind = share > 1 ? "over" : "within";
    return Wrap("div", Wrap(Concat("div class=\"", kind, "\" style=\"width:", width, "%\""), ""));
}

} // namespace

Page::Page(std::string staging)
    : m_staging(std::move(staging))
{
    if (const auto gnuplot = FindOnPath("gnuplot"))
    {
        m_gnuplot = fs::absolute(*gnuplot);
    }
}

void
Page::EnterGroup(const std::string& group)
{
    if (group != m_group)
    {
        m_body += m_group.empty() ? "" : "</div>\n";
        m_body += group.empty() ? "" : "<div class=\"" + group + "\">\n";
        m_group = group;
    }
}

void
Page::SetTitle(const std::string& title, const std::string& subtitle)
{
    m_title = title;
    m_body += Wrap("header", Wrap("h1", Escape(title)) + Wrap("p", Escape(subtitle))) + '\n';
}

void
Page::AddHeading(const std::string& text)
{
    EnterGroup("");
    m_body += Wrap("h2", Escape(text)) + '\n';
}

void
Page::AddText(const std::string& text)
{
    EnterGroup("");
    m_body += Wrap("p", Escape(text)) + '\n';
}

void
Page::AddAlert(const std::string& text, bool severe)
{
    EnterGroup("");
    m_body += Wrap(severe ? "p class=\"alert severe\"" : "p class=\"alert\"", Escape(text)) + '\n';
}

void
Page::NoteRelease(const std::string& release)
{
    if (release != INNET_VERSION)
    {
        AddAlert(
            Concat("Made by release ", release, ". " INNET_VERSION " may give other results."));
    }
}

void
Page::AddTile(const std::string& label,
              const std::string& name,
              double value,
              const std::string& remark)
{
    EnterGroup("tiles");
    auto axis = MakeAxis(name, label);
    for (const auto& [size, word] : {std::pair(1e9, "billion "), std::pair(1e6, "million ")})
    {
        if (std::fabs(value) >= size && value < 1e15)
        {
            value /= size;
            axis.unit.insert(0, word);
            break;
        }
    }
    const std::string figure = FormatRounded(value) + " " + Wrap("small", Escape(axis.unit));
    m_body +=
        Wrap("div",
             Wrap("span", Escape(axis.label)) + Wrap("b", figure) +
                 (remark.empty() ? "" : Wrap("span", Escape(remark))) + Wrap("code", Escape(name)));
    m_body += '\n';
}

void
Page::AddTable(const Table& table, std::size_t textColumns)
{
    AddMeters(table, {}, textColumns);
}

void
Page::AddMeters(const Table& table, const std::vector<double>& shares, std::size_t textColumns)
{
    if (table.size() < 2)
    {
        return;
    }
    EnterGroup("blocks");
    std::string rows;
    for (std::size_t row = 0; row < table.size(); ++row)
    {
        const std::string tag = row == 0 ? "th" : "td";
        std::string cells;
        for (std::size_t i = 0; i < table[row].size(); ++i)
        {
            cells += Wrap(i < textColumns ? tag + " class=\"text\"" : tag, Escape(table[row][i]));
        }
        if (!shares.empty())
        {
            cells += Wrap(tag + " class=\"meter\"", row == 0 ? "" : FormatMeter(shares[row - 1]));
        }
        rows += Wrap("tr", cells) + '\n';
    }
    m_body += Wrap("div class=\"table\"", Wrap("table", rows)) + '\n';
}

void
Page::AddCommand(const std::vector<std::string>& words)
{
    EnterGroup("");
    std::vector<std::string> spans;
    spans.reserve(words.size());
    for (const std::string& word : words)
    {
        spans.push_back(Escape(QuoteForShell(word)));
    }
    m_body += Wrap("pre", Join(spans, " ")) + '\n';
}

std::string
Page::ClaimName(const std::string& stem)
{
    std::string plain = ToLower(stem.substr(0, 60));
    for (char& c : plain)
    {
        c = std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' ? c : '-';
    }
    plain.insert(0, plain.empty() || plain[0] == '-' ? "plot" : "");
    std::string name = plain;
    for (int n = 2; std::find(m_names.begin(), m_names.end(), name) != m_names.end(); ++n)
    {
        name = Concat(plain, '-', n);
    }
    return m_names.emplace_back(name);
}

std::string
Page::Draw(const std::string& name)
{
    std::string reason = "gnuplot is not installed";
    if (!m_gnuplot.empty())
    {
        const std::string svg = Concat(m_staging, "/plots/", name, ".svg");
        WriteFile(svg, "");
        ProcessOptions options;
        options.directory = fs::path(svg).parent_path();
        options.timeoutSeconds = DRAW_TIMEOUT_SECONDS;
        const ProcessResult result = RunProcess({m_gnuplot, "-d", name + ".gp"}, options);
        if (result.status == 0)
        {
            // gnuplot does not say when it could not write.
            const std::string drawn = ReadBinaryFile(svg);
            if (!EndsWith(Trim(drawn), "</svg>"))
            {
                throw WriteError(svg, "gnuplot left it unfinished, as on a full disk");
            }
            return Inline(drawn, name);
        }
        fs::remove(svg);
        reason = Concat("gnuplot failed: ", Trim(Split(Trim(result.err), '\n').back()));
        LogNotice(Concat("plots/", name, ".gp: ", reason));
    }
    return Wrap("p class=\"alert\"", Escape("Not drawn: " + reason + "."));
}

void
Page::AddChart(const std::string& stem, const Chart& chart)
{
    const Chart drawable = KeepDrawable(chart);
    if (drawable.series.empty())
    {
        return;
    }
    const std::string name = ClaimName(stem);
    CreateFolders(m_staging + "/plots");
    WriteFile(Concat(m_staging, "/plots/", name, ".dat"), FormatChartData(drawable));
    WriteFile(Concat(m_staging, "/plots/", name, ".gp"), FormatChartScript(drawable, name));
    EnterGroup("blocks");
    const std::string caption = Concat(Wrap("b", Concat("Figure ", m_names.size(), '.')),
                                       ' ',
                                       Escape(chart.caption),
                                       ' ',
                                       Wrap("code", "plots/" + name + ".gp"));
    m_body += Wrap("figure", Draw(name) + Wrap("figcaption", caption)) + '\n';
}

void
Page::Finish()
{
    EnterGroup("");
    const std::string head = HEAD + Wrap("title", Escape(m_title)) + Wrap("style", STYLE);
    WriteFile(m_staging + "/" + REPORT_PAGE,
              head + "\n</head>\n" + Wrap("body", m_body) + "\n</html>\n");
    if (m_gnuplot.empty() && !m_names.empty())
    {
        LogNotice("report.html has no figures, since gnuplot is not installed; "
                  "`innet report` draws them once it is");
    }
}

} // namespace ns3::innet::report
