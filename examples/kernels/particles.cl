#include "particle.h"

kernel void fall(global Particle* particles, World world) {
  global Particle* p = particles + get_global_id(0);
  p->velocity += world.gravity * world.seconds;
  p->at += p->velocity * world.seconds;
  if (world.bounces && p->at.z < 0) p->velocity.z = fabs(p->velocity.z);
}

kernel void locate(global const Particle* particles, global float* places) {
  vstore3(particles[get_global_id(0)].at, get_global_id(0), places);
}
