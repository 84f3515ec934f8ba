<?xml version="1.0" encoding="UTF-8" standalone="yes"?>
<!-- Shows a GraphML file from write_network() as plot() draws it. -->
<vizmap id="pdabc" documentVersion="3.1">
  <visualStyle name="pdabc">
    <network>
      <visualProperty name="NETWORK_BACKGROUND_PAINT" default="#FFFFFF"/>
    </network>
    <node>
      <dependency name="nodeSizeLocked" value="false"/>
      <visualProperty name="NODE_SHAPE" default="ROUND_RECTANGLE"/>
      <visualProperty name="NODE_HEIGHT" default="24.0"/>
      <visualProperty name="NODE_BORDER_WIDTH" default="1.0"/>
      <visualProperty name="NODE_BORDER_PAINT" default="#404040"/>
      <visualProperty name="NODE_LABEL_FONT_SIZE" default="14"/>
      <visualProperty name="NODE_LABEL" default="">
        <passthroughMapping attributeName="name" attributeType="string"/>
      </visualProperty>
      <visualProperty name="NODE_X_LOCATION" default="0.0">
        <passthroughMapping attributeName="x" attributeType="float"/>
      </visualProperty>
      <visualProperty name="NODE_Y_LOCATION" default="0.0">
        <passthroughMapping attributeName="y" attributeType="float"/>
      </visualProperty>
      <visualProperty name="NODE_WIDTH" default="60.0">
        <passthroughMapping attributeName="box_width" attributeType="float"/>
      </visualProperty>
      <visualProperty name="NODE_FILL_COLOR" default="#FFFFFF">
        <passthroughMapping attributeName="fill" attributeType="string"/>
      </visualProperty>
    </node>
    <edge>
      <dependency name="arrowColorMatchesEdge" value="true"/>
      <visualProperty name="EDGE_UNSELECTED_PAINT" default="#555555">
        <passthroughMapping attributeName="colour" attributeType="string"/>
      </visualProperty>
      <visualProperty name="EDGE_WIDTH" default="2.0">
        <passthroughMapping attributeName="width" attributeType="float"/>
      </visualProperty>
      <visualProperty name="EDGE_TARGET_ARROW_SHAPE" default="NONE">
        <discreteMapping attributeName="head" attributeType="string">
          <discreteMappingEntry attributeValue="arrow" value="DELTA"/>
          <discreteMappingEntry attributeValue="bar" value="T"/>
          <discreteMappingEntry attributeValue="open" value="OPEN_DELTA"/>
          <discreteMappingEntry attributeValue="none" value="NONE"/>
        </discreteMapping>
      </visualProperty>
      <visualProperty name="EDGE_LINE_TYPE" default="SOLID">
        <discreteMapping attributeName="line" attributeType="string">
          <discreteMappingEntry attributeValue="solid" value="SOLID"/>
          <discreteMappingEntry attributeValue="dashed" value="LONG_DASH"/>
        </discreteMapping>
      </visualProperty>
    </edge>
  </visualStyle>
</vizmap>
