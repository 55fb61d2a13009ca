// SPDX-License-Identifier: GPL-2.0-only

#include "innet-error.h"

#include "innet-interrupt.h"
#include "innet-log.h"
#include "innet-text.h"

#include <cstdio>
#include <new>
#include <system_error>

namespace ns3::innet
{

namespace
{

int
Report(const std::string& message, int status)
{
    LogError(message);
    return status;
}

} // namespace

InputError::InputError(const std::string& message)
    : std::runtime_error(message)
{
}

InputError::InputError(const std::string& file, std::size_t line, const std::string& message)
    : std::runtime_error(line == 0 ? Concat(file, ": ", message)
                                   : Concat(file, ':', line, ": ", message))
{
}

FitError::FitError(const std::string& message)
    : InputError("does not fit: " + message)
{
}

CheckError::CheckError(const std::string& message)
    : std::runtime_error(message)
{
}

int
RunMain(const std::function<int()>& body)
{
    HandleInterrupts();
    std::signal(SIGXFSZ, SIG_IGN); // Past a file size limit, a write then fails with a message.
    try
    {
        const int status = body();
        if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
        {
            return Report("standard output cannot be written", EXIT_BAD_INPUT);
        }
        return status;
    }
    catch (const InputError& error)
    {
        return Report(error.what(), EXIT_BAD_INPUT);
    }
    catch (const CheckError& error)
    {
        return Report(error.what(), EXIT_CHECK_FAILED);
    }
    catch (const std::bad_alloc&)
    {
        return Report("out of memory: this input is too large for the machine", EXIT_BAD_INPUT);
    }
    catch (const std::system_error& error)
    {
        return Report(error.what(), EXIT_BAD_INPUT);
    }
    catch (const std::exception& error)
    {
        return Report(Concat("internal fault: ", error.what()), EXIT_CHECK_FAILED);
    }
}

} // namespace ns3::innet
