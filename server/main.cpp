#include "worker/worker.hpp"

int main() { clserve::run_worker(); }
