<?xml version="1.0"?>
<!-- SPDX-License-Identifier: MIT -->
<!-- Texture, PBE (writable image) and sampler descriptors. -->
<g13>
  <enum name="dimension">
    <value name="1d" is="0"/>
    <value name="1d_array" is="1"/>
    <value name="2d" is="2"/>
    <value name="2d_array" is="3"/>
    <value name="2d_ms" is="4"/>
    <value name="3d" is="5"/>
    <value name="cube" is="6"/>
    <value name="cube_array" is="7"/>
    <value name="2d_ms_array" is="8"/>
  </enum>

  <enum name="tiling">
    <value name="linear" is="0"/>
    <value name="twiddled" is="1"/>
    <value name="gpu" is="2"/>
    <value name="interchange" is="3"/>
  </enum>

  <enum name="channels" doc="software_r32g32b32 is Mesa's mark for its own shaders: the hardware never samples it.">
    <value name="r8" is="0x0"/>
    <value name="r16" is="0x9"/>
    <value name="r8g8" is="0xa"/>
    <value name="r5g6b5" is="0xb"/>
    <value name="r4g4b4a4" is="0xc"/>
    <value name="a1r5g5b5" is="0xd"/>
    <value name="r5g5b5a1" is="0xe"/>
    <value name="r32" is="0x21"/>
    <value name="r16g16" is="0x23"/>
    <value name="r11g11b10" is="0x25"/>
    <value name="r10g10b10a2" is="0x26"/>
    <value name="r9g9b9e5" is="0x27"/>
    <value name="r8g8b8a8" is="0x28"/>
    <value name="r32g32" is="0x31"/>
    <value name="r16g16b16a16" is="0x32"/>
    <value name="software_r32g32b32" is="0x36"/>
    <value name="r32g32b32a32" is="0x38"/>
    <value name="gbgr_422" is="0x40"/>
    <value name="bgrg_422" is="0x41"/>
    <value name="pvrtc_2bpp" is="0x50"/>
    <value name="pvrtc_4bpp" is="0x51"/>
    <value name="etc2_rgb8" is="0x58"/>
    <value name="etc2_rgba8" is="0x59"/>
    <value name="etc2_rgb8a1" is="0x5a"/>
    <value name="eac_r11" is="0x5b"/>
    <value name="eac_rg11" is="0x5c"/>
    <value name="astc_4x4" is="0x60"/>
    <value name="astc_5x4" is="0x61"/>
    <value name="astc_5x5" is="0x62"/>
    <value name="astc_6x5" is="0x63"/>
    <value name="astc_6x6" is="0x64"/>
    <value name="astc_8x5" is="0x65"/>
    <value name="astc_8x6" is="0x66"/>
    <value name="astc_8x8" is="0x67"/>
    <value name="astc_10x5" is="0x68"/>
    <value name="astc_10x6" is="0x69"/>
    <value name="astc_10x8" is="0x6a"/>
    <value name="astc_10x10" is="0x6b"/>
    <value name="astc_12x10" is="0x6c"/>
    <value name="astc_12x12" is="0x6d"/>
    <value name="bc1" is="0x74"/>
    <value name="bc2" is="0x75"/>
    <value name="bc3" is="0x76"/>
    <value name="bc4" is="0x77"/>
    <value name="bc5" is="0x78"/>
    <value name="bc6h_signed" is="0x79"/>
    <value name="bc6h_unsigned" is="0x7a"/>
    <value name="bc7" is="0x7b"/>
  </enum>

  <enum name="channel_type">
    <value name="unorm" is="0"/>
    <value name="snorm" is="1"/>
    <value name="uint" is="2"/>
    <value name="sint" is="3"/>
    <value name="float" is="4"/>
    <value name="extended_range" is="5"/>
  </enum>

  <enum name="swizzle">
    <value name="r" is="0"/>
    <value name="g" is="1"/>
    <value name="b" is="2"/>
    <value name="a" is="3"/>
    <value name="one" is="4"/>
    <value name="zero" is="5"/>
  </enum>

  <enum name="sample_count" doc="Meaningful only with a multisampled dimension.">
    <value name="2" is="0"/>
    <value name="4" is="1"/>
  </enum>

  <enum name="image_mode">
    <value name="normal" is="0"/>
    <value name="counters" is="1"/>
    <value name="sparse_no_counters" is="2"/>
    <value name="sparse" is="3"/>
  </enum>

  <layout name="texture" bytes="24">
    <field name="dimension" bits="0-3" type="dimension"/>
    <field name="tiling" bits="4-5" type="tiling"/>
    <field name="channels" bits="6-12" type="channels"/>
    <field name="type" bits="13-15" type="channel_type"/>
    <field name="swizzle_r" bits="16-18" type="swizzle"/>
    <field name="swizzle_g" bits="19-21" type="swizzle"/>
    <field name="swizzle_b" bits="22-24" type="swizzle"/>
    <field name="swizzle_a" bits="25-27" type="swizzle"/>
    <field name="width" bits="28-41" minus="1"/>
    <field name="height" bits="42-55" minus="1"/>
    <field name="first_level" bits="56-59"/>
    <field name="last_level" bits="60-63"/>
    <field name="samples" bits="64" type="sample_count" if="dimension=2d_ms,2d_ms_array"/>
    <field name="address" bits="66-101" type="address" shift="4"/>
    <field name="mipmapped" bits="102" doc="A layer holds a full chain of levels (inferred from Mesa's layouts)."/>
    <field name="compressed" bits="103"/>
    <field name="mode" bits="104-105" type="image_mode"/>
    <field name="compression" bits="106-107" type="hex"/>
    <field name="srgb" bits="108"/>
    <field name="srgb_two_channels" bits="109"/>
    <field name="linear_stride_B" bits="110-127" shift="4" minus="16" if="tiling=linear" doc="Bits 126 and 127 are not part of it when extended."/>
    <field name="depth" bits="110-123" minus="1" if="tiling!=linear" doc="Depth or layers."/>
    <field name="page_aligned_layers" bits="126" if="tiling!=linear"/>
    <field name="extended" bits="127" doc="The hardware reads the last 8 bytes. Otherwise they are the driver's."/>
    <field name="metadata" bits="128-191" type="address" shift="4" if="compressed"/>
    <field name="linear_layers" bits="128-138" minus="1" if="tiling=linear extended"/>
    <field name="linear_layer_stride_B" bits="139-165" shift="7" minus="128" if="tiling=linear extended"/>
  </layout>

  <layout name="pbe" bytes="24" doc="swizzle_N names the component that is written to channel N in memory.">
    <field name="dimension" bits="0-3" type="dimension"/>
    <field name="tiling" bits="4-5" type="tiling"/>
    <field name="channels" bits="6-12" type="channels"/>
    <field name="type" bits="13-15" type="channel_type"/>
    <field name="swizzle_r" bits="16-17" type="swizzle"/>
    <field name="swizzle_g" bits="18-19" type="swizzle"/>
    <field name="swizzle_b" bits="20-21" type="swizzle"/>
    <field name="swizzle_a" bits="22-23" type="swizzle"/>
    <field name="width" bits="24-37" minus="1"/>
    <field name="height" bits="38-51" minus="1"/>
    <field name="unknown_52" bits="52"/>
    <field name="rotate_90" bits="53"/>
    <field name="flip_y" bits="54"/>
    <field name="samples" bits="56" type="sample_count" if="dimension=2d_ms,2d_ms_array"/>
    <field name="mipmapped" bits="58"/>
    <field name="compressed" bits="59"/>
    <field name="mode" bits="60-61" type="image_mode"/>
    <field name="address" bits="64-99" type="address" shift="4"/>
    <field name="level" bits="100-103"/>
    <field name="linear_stride_B" bits="104-124" minus="4" if="tiling=linear"/>
    <field name="levels" bits="104-107" minus="1" if="tiling!=linear"/>
    <field name="layers" bits="108-121" minus="1" if="tiling!=linear"/>
    <field name="page_aligned_layers" bits="124" if="tiling!=linear"/>
    <field name="srgb" bits="125" doc="Block writes ignore it."/>
    <field name="extended" bits="127" doc="The hardware reads the last 8 bytes. Otherwise they are the driver's."/>
    <field name="metadata" bits="128-191" type="address" shift="4" if="compressed"/>
    <field name="linear_layers" bits="128-138" minus="1" if="tiling=linear extended"/>
    <field name="linear_layer_stride_B" bits="139-165" shift="7" minus="128" if="tiling=linear extended"/>
  </layout>

  <layout name="sparse_block" bytes="4" doc="An entry of a sparse image's page table.">
    <field name="address" bits="0-25" type="address" shift="14"/>
    <field name="unknown_30" bits="30"/>
    <field name="resident" bits="31"/>
  </layout>

  <enum name="wrap">
    <value name="clamp_to_edge" is="0"/>
    <value name="repeat" is="1"/>
    <value name="mirrored_repeat" is="2"/>
    <value name="clamp_to_border" is="3"/>
    <value name="clamp_gl" is="4"/>
    <value name="mirrored_clamp_to_edge" is="5"/>
  </enum>

  <enum name="filter">
    <value name="nearest" is="0"/>
    <value name="linear" is="1"/>
    <value name="bicubic" is="2"/>
  </enum>

  <enum name="mip_filter">
    <value name="none" is="0"/>
    <value name="nearest" is="1"/>
    <value name="linear" is="2"/>
  </enum>

  <enum name="compare">
    <value name="lequal" is="0"/>
    <value name="gequal" is="1"/>
    <value name="less" is="2"/>
    <value name="greater" is="3"/>
    <value name="equal" is="4"/>
    <value name="notequal" is="5"/>
    <value name="always" is="6"/>
    <value name="never" is="7"/>
  </enum>

  <enum name="border">
    <value name="transparent_black" is="0"/>
    <value name="opaque_black" is="1"/>
    <value name="opaque_white" is="2"/>
    <value name="custom" is="3"/>
  </enum>

  <layout name="sampler" bytes="8">
    <field name="min_lod_64ths" bits="0-9"/>
    <field name="max_lod_64ths" bits="10-19"/>
    <field name="max_anisotropy" bits="20-22" log2="true"/>
    <field name="magnify" bits="23-24" type="filter"/>
    <field name="minify" bits="25-26" type="filter"/>
    <field name="mip_filter" bits="27-28" type="mip_filter"/>
    <field name="wrap_s" bits="29-31" type="wrap"/>
    <field name="wrap_t" bits="32-34" type="wrap"/>
    <field name="wrap_r" bits="35-37" type="wrap"/>
    <field name="pixel_coordinates" bits="38"/>
    <field name="compare" bits="39-41" type="compare"/>
    <field name="compare_enable" bits="42"/>
    <field name="border" bits="55-56" type="border"/>
    <field name="cube_seams" bits="57"/>
  </layout>

  <layout name="border_colour" bytes="16" doc="Follows an extended sampler. Each word is in the encoding of the texture's channel.">
    <field name="channel_0" bits="0-31" type="hex"/>
    <field name="channel_1" bits="32-63" type="hex"/>
    <field name="channel_2" bits="64-95" type="hex"/>
    <field name="channel_3" bits="96-127" type="hex"/>
  </layout>
</g13>
