<xsl:stylesheet version="3.0" expand-text="yes" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
  <xsl:output method="html" indent="yes"/>
  <xsl:key name="by-word" match="sale" use="tokenize(., '[- ]')"/>

  <xsl:template match="/sales">
    <table>
      <caption>{count(key('by-word', 'seven'))} sevens</caption>
      <xsl:for-each-group select="sale" group-by="format-date(@day, '[MNn] [Y]')">
        <xsl:sort select="sum(current-group()/@price)" order="descending"/>
        <tr>
          <th>{current-grouping-key()}</th>
          <td>{format-number(avg(current-group()/@price), '#,##0.00')}</td>
          <td>{serialize(array {sort(distinct-values(current-group()))[position() le 3]}, map {'method': 'json'})}</td>
        </tr>
      </xsl:for-each-group>
    </table>
  </xsl:template>
</xsl:stylesheet>
