// Ready-made jobs: the small programs that people write first for a new device.
import { argument } from "./argument.js";
import { operand } from "./operand.js";

/**
 * @template Draft
 * @typedef {{name: string, about: string, draft: () => Partial<Draft>}} Preset
 */

/**
 * @param {number} n
 * @param {number} step
 */
const range = (n, step) => operand({ form: "generate", generate: "range", n: String(n), step: String(step) });

/**
 * @param {number} n
 * @param {number} value
 */
const filled = (n, value) => operand({ form: "generate", generate: "fill", n: String(n), value: String(value) });

/** @param {import("./operand.js").Operand} expect A generated array. */
const checkedOutput = (expect) => argument({ role: "out", size: expect.n, compares: true, expect });

/**
 * A checked op on generated arrays. The dtype is theirs, so that it does not round what is typed in their place.
 * @param {string} op
 * @param {string} generatedAs
 * @param {import("./operand.js").Operand[]} arrays
 * @param {number} local
 */
const builtIn = (op, generatedAs, arrays, local) => ({
  mode: "op",
  op,
  args: arrays.map((data, index) => ({ name: "ab"[index], data: { ...data, generatedAs } })),
  local: String(local),
  verify: true,
});

/**
 * @param {number} n
 * @param {number} seed
 */
const random = (n, seed) => operand({ form: "generate", generate: "random", n: String(n), seed: String(seed) });

/** @returns {Partial<import("./run.js").RunDraft>} */
export const firstExpression = () => ({
  expr: "a + b",
  args: [
    { name: "a", data: operand({ numbers: "1, 2, 3" }) },
    { name: "b", data: operand({ numbers: "10, 20, 30" }) },
  ],
});

/** @type {Record<string, Preset<import("./run.js").RunDraft>>} */
export const RUN_PRESETS = {
  ripples: {
    name: "Ripples",
    about: "A picture from one vector, by broadcasting",
    draft: () => ({
      expr: "_r = sqrt((x - 130)**2 + (x[:240, None] - 120)**2)\n_s = sqrt((x - 350)**2 + (x[:240, None] - 120)**2)\nwaves = sin(_r / 5) + sin(_s / 5)",
      args: [{ name: "x", data: range(480, 1) }],
    }),
  },
  statistics: {
    name: "Statistics",
    about: "Of a million sums of two random numbers",
    draft: () => ({
      expr: "spread = std(a + b)\ncounts = histogram(a + b, bins=40)\nedges = histogram_bin_edges(a + b, bins=40)",
      args: [
        { name: "a", data: random(1e6, 1) },
        { name: "b", data: random(1e6, 2) },
      ],
    }),
  },
  speed: {
    name: "Board speed check",
    about: "A million floats, against the CPU",
    draft: () => builtIn("vector_add", "float32", [range(1048576, 1), range(1048576, 2)], 256),
  },
  stages: {
    name: "Phone stage timing",
    about: "Each stage of a small add",
    draft: () => builtIn("vector_add", "float32", [range(1024, 1), range(1024, 2)], 64),
  },
  integers: {
    name: "Desktop integers",
    about: "uint32 in groups of 1,000",
    draft: () => builtIn("vector_add", "uint32", [range(10000, 1), range(10000, 1)], 1000),
  },
  tree: {
    name: "Tree reduction",
    about: "Sum 1,024 ones in groups of 128",
    draft: () => builtIn("sum", "int32", [filled(1024, 1)], 128),
  },
};

/** @type {Record<string, Preset<import("./kernel.js").KernelDraft>>} */
export const KERNEL_PRESETS = {
  hello: {
    name: "First contact",
    about: "A kernel that prints a greeting",
    draft: () => ({
      source: `kernel void hello(void) {
  printf("Hello from work-item %d\\n", (int)get_global_id(0));
}
`,
    }),
  },
  bounds: {
    name: "Add with bounds",
    about: "A size argument and round_up",
    draft: () => ({
      source: `kernel void add(global const float* a, global const float* b,
                global float* c, uint n) {
  size_t i = get_global_id(0);
  if (i < n) c[i] = a[i] + b[i];
}
`,
      args: {
        a: argument({ data: range(1024, 1) }),
        b: argument({ data: range(1024, 2) }),
        c: checkedOutput(range(1024, 3)),
        n: argument({ value: "1024" }),
      },
      global: "1024",
      local: "64",
      roundUp: true,
    }),
  },
  lanes: {
    name: "float4",
    about: "A scalar added to each lane",
    draft: () => ({
      source: `kernel void shift(global const float4* x, float by,
                  global float4* y) {
  size_t i = get_global_id(0);
  y[i] = x[i] + by;
}
`,
      args: {
        x: argument({ data: range(1024, 1) }),
        by: argument({ value: "0.5" }),
        y: checkedOutput({ ...range(1024, 1), start: "0.5" }),
      },
      global: "256",
      local: "64",
    }),
  },
  tree: {
    name: "Partial sums",
    about: "A tree in local memory",
    draft: () => ({
      source: `// Each work-group folds its share of the data into one sum.
kernel void partial_sums(global int* data, local int* scratch,
                         global int* sums) {
  size_t me = get_local_id(0);
  scratch[me] = data[get_global_id(0)];
  for (size_t n = get_local_size(0) / 2; n > 0; n /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (me < n) scratch[me] += scratch[me + n];
  }
  if (me == 0) sums[get_group_id(0)] = scratch[0];
}
`,
      args: {
        data: argument({ data: filled(1024, 1) }),
        scratch: argument({ size: "128" }),
        sums: checkedOutput(filled(8, 128)),
      },
      global: "1024",
      local: "128",
    }),
  },
  sweep: {
    name: "Sweep",
    about: "Find the fastest local size",
    draft: () => ({
      source: `kernel void scale(global const float* x, global float* y) {
  size_t i = get_global_id(0);
  y[i] = 2 * x[i];
}
`,
      args: { x: argument({ data: range(1048576, 1) }), y: checkedOutput(range(1048576, 2)) },
      global: "1048576",
      repeat: "10",
      sweepLocal: "4, 16, 64, 256",
    }),
  },
  heat: {
    name: "Heat",
    about: "A loop of steps, and a picture",
    draft: () => ({
      source: `kernel void ignite(global float* u, int n) {
  int x = get_global_id(0), y = get_global_id(1);
  u[y * n + x] = (4 * x / n + 4 * y / n) % 2 ? 100 : 0;
}

kernel void spread(global const float* u,
                   global float* v, int n) {
  int x = get_global_id(0), y = get_global_id(1);
  int i = y * n + x;
  if (min(x, y) == 0 || max(x, y) == n - 1) v[i] = 0;
  else v[i] = 0.2f * (u[i] + u[i - 1] + u[i + 1] +
                      u[i - n] + u[i + n]);
}
`,
      args: {
        u: argument({ role: "out", size: "n x n" }),
        v: argument({ role: "scratch", size: "n x n" }),
        n: argument({ value: "128" }),
      },
      launch: "steps",
      steps: `[{"kernel": "ignite", "global": ["n", "n"]},
 {"times": 100, "steps": [
   {"kernel": "spread", "global": ["n", "n"]},
   {"swap": ["u", "v"]}]}]`,
      flops: "100 * 5 * n**2",
    }),
  },
  typo: {
    name: "A typo",
    about: "How a build error shows",
    draft: () => ({
      source: `kernel void hello(void) {
  int item = get_global_id(0);
  printf("Hello from work-item %d\\n", itme);
}
`,
    }),
  },
};
