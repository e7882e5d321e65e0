<?xml version="1.0"?>
<!-- SPDX-License-Identifier: MIT -->
<!-- Shader set-up: the USC words that a "pipeline" field points to, and the coefficient bindings. -->
<g13>
  <enum name="sampler_count" doc="Extended samplers are followed by a border colour.">
    <value name="none" is="0"/>
    <value name="compact_4" is="1"/>
    <value name="compact_8" is="2"/>
    <value name="compact_12" is="3"/>
    <value name="compact_16" is="4"/>
    <value name="extended_8" is="6"/>
    <value name="extended_16" is="7"/>
  </enum>

  <enum name="usc_tag" doc="The first byte of each USC word.">
    <value name="shader" is="0xd"/>
    <value name="uniform" is="0x1d"/>
    <value name="preshader" is="0x38"/>
    <value name="uniform_high" is="0x3d"/>
    <value name="shared" is="0x4d"/>
    <value name="fragment" is="0x58"/>
    <value name="no_preshader" is="0x88"/>
    <value name="registers" is="0x8d"/>
    <value name="sampler" is="0x9d"/>
    <value name="texture" is="0xdd"/>
  </enum>

  <enum name="shared_layout">
    <value name="no_tile" is="0x24"/>
    <value name="32x32" is="0x2f"/>
    <value name="16x16" is="0x36"/>
    <value name="32x16" is="0x3f"/>
  </enum>

  <layout name="shader_counts" bytes="4" doc="The state registers that a vertex or fragment shader needs. Also drm_asahi_bg_eot.rsrc_spec.">
    <field name="unknown_0" bits="0"/>
    <field name="uniform_halves" bits="1-3" groups="64"/>
    <field name="texture_count" bits="4-8" groups="8"/>
    <field name="samplers" bits="9-11" type="sampler_count"/>
    <field name="preshader_halves" bits="12-15" groups="16"/>
    <field name="cf_binding_count" bits="16-22" doc="Fragment shaders only."/>
    <field name="unknown_16" bits="16-31" type="hex" doc="Background programs only."/>
  </layout>

  <layout name="usc_pointer" bytes="4" doc="Where a vertex, fragment or compute shader's USC words are.">
    <field name="unknown_0" bits="0-1" type="hex"/>
    <field name="offset" bits="6-31" type="hex" shift="6" doc="From usc_exec_base."/>
  </layout>

  <layout name="usc_uniform" bytes="8" doc="Copies memory to uniform registers.">
    <field name="tag" bits="0-7" type="usc_tag" fixed="uniform"/>
    <field name="start_halves" bits="8-15"/>
    <field name="size_halves" bits="20-25" groups="1"/>
    <field name="address" bits="26-63" type="address" shift="2"/>
  </layout>

  <layout name="usc_uniform_high" bytes="8" doc="The same, with 256 added to the start.">
    <field name="tag" bits="0-7" type="usc_tag" fixed="uniform_high"/>
    <field name="start_halves" bits="8-15"/>
    <field name="size_halves" bits="20-25" groups="1"/>
    <field name="address" bits="26-63" type="address" shift="2"/>
  </layout>

  <layout name="usc_texture" bytes="8" doc="Loads texture or PBE descriptors into texture state registers.">
    <field name="tag" bits="0-7" type="usc_tag" fixed="texture"/>
    <field name="start" bits="8-15"/>
    <field name="count" bits="20-26"/>
    <field name="address" bits="27-62" type="address" shift="3"/>
  </layout>

  <layout name="usc_sampler" bytes="8">
    <field name="tag" bits="0-7" type="usc_tag" fixed="sampler"/>
    <field name="start" bits="8-15"/>
    <field name="count" bits="20-26"/>
    <field name="address" bits="27-62" type="address" shift="3"/>
  </layout>

  <layout name="usc_shared" bytes="4" doc="Sizes workgroup memory, or the tile buffer.">
    <field name="tag" bits="0-7" type="usc_tag" fixed="shared"/>
    <field name="enable" bits="8"/>
    <field name="layout" bits="10-15" type="shared_layout"/>
    <field name="samples" bits="16-17" log2="true" if="enable layout!=no_tile"/>
    <field name="sample_size_B" bits="20-23" shift="3" if="enable layout!=no_tile"/>
    <field name="size_B" bits="24-31" groups="256" if="enable"/>
  </layout>

  <layout name="usc_shader" bytes="6">
    <field name="tag" bits="0-7" type="usc_tag" fixed="shader"/>
    <field name="loads_varyings" bits="8" doc="Mesa 26.1 leaves it clear, whatever the shader loads."/>
    <field name="unknown_9" bits="9"/>
    <field name="unknown_10" bits="10-15" type="hex"/>
    <field name="code" bits="16-47" type="hex" doc="From usc_exec_base."/>
  </layout>

  <layout name="usc_registers" bytes="4">
    <field name="tag" bits="0-7" type="usc_tag" fixed="registers"/>
    <field name="register_halves" bits="8-12" groups="8"/>
    <field name="unknown_13" bits="13" doc="Mesa sets it for fragment shaders."/>
    <field name="spill_bucket" bits="18-21"/>
    <field name="unknown_24" bits="24-31" type="hex"/>
  </layout>

  <layout name="usc_fragment" bytes="4">
    <field name="tag" bits="0-7" type="usc_tag" fixed="fragment"/>
    <field name="early_z" bits="8"/>
    <field name="unknown_9" bits="9"/>
    <field name="always_discards" bits="10-11" type="hex"/>
    <field name="unknown_12" bits="12-15" type="hex"/>
    <field name="unknown_16" bits="16-23" type="hex"/>
    <field name="unknown_24" bits="24-31" type="hex"/>
  </layout>

  <layout name="usc_preshader" bytes="8" doc="Ends the list.">
    <field name="tag" bits="0-7" type="usc_tag" fixed="preshader"/>
    <field name="unknown_8" bits="8-31" type="hex" fixed="0xc08000"/>
    <field name="code" bits="32-63" type="hex"/>
  </layout>

  <layout name="usc_no_preshader" bytes="2" doc="Ends the list.">
    <field name="tag" bits="0-7" type="usc_tag" fixed="no_preshader"/>
  </layout>

  <enum name="shade_model" doc="flat_N takes the value of the primitive's vertex N.">
    <value name="flat_0" is="0"/>
    <value name="flat_2" is="2"/>
    <value name="linear" is="3"/>
    <value name="flat_1" is="6"/>
    <value name="perspective" is="7"/>
  </enum>

  <enum name="cf_source">
    <value name="varying" is="0"/>
    <value name="frag_z" is="1"/>
    <value name="point_coord" is="2"/>
    <value name="primitive_id" is="3"/>
    <value name="barycentric" is="5"/>
  </enum>

  <layout name="cf_header" bytes="4" doc="Followed by the bindings.">
    <field name="slot_count" bits="0-7"/>
    <field name="register_count" bits="8-15"/>
  </layout>

  <layout name="cf_binding" bytes="4" doc="Fills consecutive coefficient registers from consecutive varying slots.">
    <field name="components" bits="0-1" minus="1"/>
    <field name="shade_model" bits="2-4" type="shade_model"/>
    <field name="source" bits="5-7" type="cf_source"/>
    <field name="slot" bits="8-15"/>
    <field name="first_register" bits="16-23"/>
  </layout>

  <layout name="stack_block" bytes="4" doc="What stack_map takes. Blocks are aligned to their size, which is at least 1 KiB.">
    <field name="address" bits="0-31" type="address" shift="8"/>
    <field name="size_mask" bits="0-7" type="hex" doc="Bit 0 enables it. In the first block, each further bit multiplies the size by 4."/>
  </layout>
</g13>
