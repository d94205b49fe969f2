#pragma once

typedef struct {
  float3 at;
  float3 velocity;
  float mass;
} Particle;

typedef struct {
  uchar bounces;
  float3 gravity;
  float seconds;
} World;
