// SPDX-License-Identifier: GPL-2.0-only

#include "innet-log.h"

// The compiled forms of spdlog and fmt build in a fraction of the time.
#define SPDLOG_COMPILED_LIB
#define SPDLOG_FMT_EXTERNAL

#include <atomic>
#include <cstdio>
#include <spdlog/logger.h>
#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/stdout_sinks.h>

namespace ns3::innet
{

namespace
{

std::atomic<bool> g_progressDrawn = false;

/// The logger is our own, so that a script's use of spdlog is not disturbed.
spdlog::logger&
GetLogger()
{
    static spdlog::logger logger = [] {
        spdlog::logger made("innet", std::make_shared<spdlog::sinks::stderr_sink_mt>());
        // With no line end, as a line of progress has none.
        made.set_formatter(
            std::make_unique<spdlog::pattern_formatter>("%v", spdlog::pattern_time_type::utc, ""));
        return made;
    }();
    const auto [quiet, verbose] = GetVerbosity();
    logger.set_level(quiet     ? spdlog::level::err
                     : verbose ? spdlog::level::debug
                               : spdlog::level::info);
    return logger;
}

void
LogLine(spdlog::level::level_enum level, const std::string& line)
{
    if (GetLogger().should_log(level) && !line.empty())
    {
        LogProgress("");
        GetLogger().log(level, spdlog::string_view_t(line + '\n'));
    }
}

} // namespace

Verbosity&
GetVerbosity()
{
    static Verbosity verbosity;
    return verbosity;
}

void
LogError(const std::string& text)
{
    std::fflush(stdout);
    LogLine(spdlog::level::err, "error: " + text);
}

void
LogNotice(const std::string& text)
{
    LogLine(spdlog::level::warn, "notice: " + text);
}

void
LogInfo(const std::string& text)
{
    LogLine(spdlog::level::info, text);
}

void
LogDetail(const std::string& text)
{
    LogLine(spdlog::level::debug, "verbose: " + text);
}

void
LogProgress(const std::string& text)
{
    if (g_progressDrawn.exchange(!text.empty()) || !text.empty())
    {
        GetLogger().log(spdlog::level::info, spdlog::string_view_t('\r' + text + "\033[K"));
    }
}

void
PrintSummary(const std::string& text, bool json)
{
    if (json || !GetVerbosity().quiet)
    {
        std::fputs(text.c_str(), stdout);
        std::fflush(stdout);
    }
}

} // namespace ns3::innet
