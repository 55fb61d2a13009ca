// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_ERROR_H
#define INNET_ERROR_H

#include <cstddef>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace ns3::innet
{

constexpr int EXIT_DONE = 0;         ///< Exit status: done and right.
constexpr int EXIT_CHECK_FAILED = 1; ///< Exit status: a wrong value or a stall.
constexpr int EXIT_BAD_INPUT = 2;    ///< Exit status: bad input, or a design that does not fit.

/// The user's mistake: a bad flag, file or design. A program ends with EXIT_BAD_INPUT.
class InputError : public std::runtime_error
{
  public:
    /// @param message What is wrong, naming the flag or the thing at fault.
    explicit InputError(const std::string& message);

    /// Gives "file:line: message"; line 0 stands for the file as a whole.
    InputError(const std::string& file, std::size_t line, const std::string& message);
};

/// A design that exceeds the limits of its device. Sweeps tell it apart from other bad input.
class FitError : public InputError
{
  public:
    /// Gives "does not fit: message".
    explicit FitError(const std::string& message);
};

/// A run that failed its own check. A program ends with EXIT_CHECK_FAILED.
class CheckError : public std::runtime_error
{
  public:
    /// @param message What was wrong, or what the run waited for.
    explicit CheckError(const std::string& message);
};

/// Calls @p function, and puts "context: " before the message of any InputError from it.
template <typename Function>
auto
WithContext(std::string_view context, Function&& function) -> decltype(function())
{
    try
    {
        return function();
    }
    catch (const InputError& error)
    {
        throw InputError(std::string(context) + ": " + error.what());
    }
}

/// Runs the body of a program. An exception becomes a line on standard error and an exit status.
int RunMain(const std::function<int()>& body);

} // namespace ns3::innet

#endif // INNET_ERROR_H
