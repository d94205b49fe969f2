// Each target takes any bytes, and aborts if the product does what it must not. NAME.seeds says what they
// mean.
#pragma once

#include <string_view>

namespace clserve::fuzz {

void head_target(std::string_view input);
void npy_target(std::string_view input);
void text_target(std::string_view input);
void job_target(std::string_view input);
void function_target(std::string_view input);
void tokens_target(std::string_view input);
void expression_target(std::string_view input);
void log_target(std::string_view input);
void cache_target(std::string_view input);
void folder_target(std::string_view input);
void reply_target(std::string_view input);

}  // namespace clserve::fuzz
