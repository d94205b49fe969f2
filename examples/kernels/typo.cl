// This does not build, on purpose.
kernel void hello(void) {
  int answer = 42;
  printf("The answer is %d.\n", anwser);
}
