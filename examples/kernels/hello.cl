kernel void hello(void) { printf("Hello from work-item %d!\n", (int)get_global_id(0)); }
